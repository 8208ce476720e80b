"""Content encodings. Decoding stops at a limit, and notices a stream that is cut short."""

import io
from collections.abc import Callable
from compression import zstd
from functools import partial
from typing import Any, Literal

import cramjam
from isal import igzip_lib

from .wire import BadData, read_varint

Compression = Literal["gzip", "zstd", "none"]
GZIP_LEVEL = 2

_SNAPPY_FRAMED = b"\xff\x06\x00\x00sNaPpY"
# Input is fed in slices, so that the tail which a decoder copies after each of many members stays short.
_SLICE = 1 << 16
_STEP = 2 << 20
_MAX_MEMBERS = 10_000
_CORRUPT: Any = (igzip_lib.IsalError, zstd.ZstdError, cramjam.DecompressionError, IndexError)


class TooLarge(ValueError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the request is larger than the limit of {limit} bytes")


def compress(compression: Compression, data: bytes) -> bytes:
    if compression == "gzip":
        return igzip_lib.compress(data, GZIP_LEVEL, igzip_lib.COMP_GZIP, igzip_lib.MEM_LEVEL_EXTRA_LARGE)
    return zstd.compress(data, 1) if compression == "zstd" else data


def decompress(encoding: str, data: bytes, limit: int) -> bytes:
    """Raises `BadData`, or `TooLarge` as soon as the result passes `limit`."""
    decoder = _DECODERS.get(encoding)
    if decoder is None:
        raise BadData(f"unsupported Content-Encoding; use one of {', '.join(_DECODERS)}")
    try:
        return decoder(data, limit) if data else data
    except _CORRUPT:
        raise BadData(f"the body is not valid {encoding}") from None


def _stream(new_decoder: Callable[[], Any], data: bytes, limit: int) -> bytes:
    # It grows in place, where a list of chunks and their join would hold the result twice.
    output, members = io.BytesIO(), 1
    decoder = new_decoder()
    for start in range(0, len(data), _SLICE):
        pending = data[start : start + _SLICE]
        while pending or not (decoder.eof or decoder.needs_input):
            if decoder.eof:
                decoder = new_decoder()
                if (members := members + 1) > _MAX_MEMBERS:
                    raise BadData(f"a compressed body holds at most {_MAX_MEMBERS} streams")
            output.write(decoder.decompress(pending, min(limit + 1 - output.tell(), _STEP)))
            if output.tell() > limit:
                raise TooLarge(limit)
            pending = decoder.unused_data if decoder.eof else b""
    if not decoder.eof:
        raise BadData("the compressed body is cut short")
    return output.getvalue()


def _deflate(data: bytes, limit: int) -> bytes:
    # HTTP means zlib by "deflate", but some senders leave its header out.
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    flag = igzip_lib.DECOMP_ZLIB if has_header else igzip_lib.DECOMP_DEFLATE
    return _stream(partial(igzip_lib.IgzipDecompressor, flag), data, limit)


def _snappy(data: bytes, limit: int) -> bytes:
    framed = data.startswith(_SNAPPY_FRAMED)
    if (_framed_snappy_size(data) if framed else read_varint(data, 0)[0]) > limit:
        raise TooLarge(limit)
    return bytes(cramjam.snappy.decompress(data) if framed else cramjam.snappy.decompress_raw(data))


def _framed_snappy_size(data: bytes) -> int:
    position = size = 0
    while position < len(data):
        kind, length = data[position], int.from_bytes(data[position + 1 : position + 4], "little")
        # A data chunk has a four-byte checksum; a compressed one then declares its size.
        size += read_varint(data, position + 8)[0] if kind == 0 else length - 4 if kind == 1 else 0
        position += 4 + length
    return size


_gzip = partial(_stream, partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP))
_DECODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "zlib": _deflate,
    "zstd": partial(_stream, zstd.ZstdDecompressor),
    "snappy": _snappy,
    "x-snappy-framed": _snappy,
}
