"""Writes a request as gzip, and compresses only what each call adds to a long history.

Deflate is a sequence of blocks that refer only to the bytes before them. So the blocks that one request had for a
history, if they refer to nothing before its start, can stand in any later one. The result is one ordinary stream.
"""

import struct
from collections.abc import Iterator
from typing import Any

from isal import isal_zlib

from ..genai.names import INPUT_MESSAGES
from ..otlp.batch import Payload
from ..otlp.codec.compression import GZIP_LEVEL, compress
from ..otlp.codec.wire import read_varint
from ..util.recall import Recall
from ..util.search import find, hash64

# How far back deflate looks. It finds a shorter history in the call before, in fewer bytes than our blocks take.
WINDOW = 32 << 10
# Each block has its own code tables, so a few large ones are smaller than many.
_SMALLEST_BLOCK = 4 << 10
# How much of the history new blocks may refer to. Indexing all of the window would cost more than they do.
_CONTEXT = 8 << 10
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_GZIP_TRAILER = struct.Struct("<II")
# The attributes that hold a history, each with the tag of its value. The second is OpenInference's whole request.
_BEFORE_HISTORIES = (INPUT_MESSAGES.encode() + b"\x12", b"input.value\x12")


def gzipped(payload: Payload) -> bytes:
    data = payload.data
    if len(data) < payload.items * WINDOW // 2:
        return compress("gzip", data)
    view, deflater = memoryview(data), _deflater(b"")
    pieces, position = [_GZIP_HEADER], 0
    for start, end in sorted(found for key in _BEFORE_HISTORIES for found in _long_histories(data, key)):
        history: Any = view[start:end]
        if start < position or not (recall := Recall.of((__name__, hash64(history[:WINDOW])), history)):
            continue
        pieces.append(_whole_blocks(deflater, view[position:start]))
        earlier = recall.start()
        length, blocks = (earlier.length, earlier.value) if earlier else (0, b"")
        deflater = _deflater(history[max(length - _CONTEXT, 0) : length])
        if len(history) - length >= _SMALLEST_BLOCK:
            length, blocks = len(history), blocks + _whole_blocks(deflater, history[length:])
            recall.remember(blocks, len(blocks), length)
        pieces.append(blocks)
        position = start + length
    pieces += (deflater.compress(view[position:]), deflater.flush())
    return b"".join((*pieces, _GZIP_TRAILER.pack(isal_zlib.crc32(data), len(data))))


def _long_histories(data: bytes, key: bytes) -> Iterator[tuple[int, int]]:
    """The bounds of as much of each as the next call will repeat. A false find costs time, and nothing else."""
    position = 0
    while 0 <= (position := find(data, key, position)) < len(data) - WINDOW:
        position += len(key)
        try:
            _, text_tag = read_varint(data, position)
            length, start = read_varint(data, text_tag + 1)
        except IndexError:
            continue
        if WINDOW < length <= len(data) - start:
            position = start + length - 1
            # A list goes on at its closing bracket. A request has other members behind its last message.
            end = position if data.startswith(b"[", start) else data.rfind(b'"role"', start, position)
            if end - start >= WINDOW:
                yield start, end


def _deflater(context: Any) -> Any:
    return isal_zlib.compressobj(GZIP_LEVEL, wbits=-isal_zlib.MAX_WBITS, zdict=context)


def _whole_blocks(deflater: Any, data: Any) -> bytes:
    """They end on a byte's boundary."""
    blocks: bytes = deflater.compress(data) + deflater.flush(isal_zlib.Z_SYNC_FLUSH)
    return blocks
