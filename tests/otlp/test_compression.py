import gzip
import zlib
from compression import zstd
from random import Random

import cramjam
import pytest

from genai_collector.otlp.codec.compression import TooLarge, decompress
from genai_collector.otlp.codec.wire import BadData

ENCODERS = [
    ("gzip", gzip.compress),
    ("gzip", lambda data: gzip.compress(data[:7]) + gzip.compress(data[7:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("zstd", zstd.compress),
    ("zstd", lambda data: zstd.compress(data[:7]) + zstd.compress(data[7:])),
    ("snappy", lambda data: bytes(cramjam.snappy.compress_raw(data))),
    ("snappy", lambda data: bytes(cramjam.snappy.compress(data))),
]
pytestmark = pytest.mark.parametrize(("encoding", "encode"), ENCODERS)


@pytest.mark.parametrize("size", [20, 70_000, 700_000])
def test_the_limit_is_exact(encoding, encode, size):
    data = Random(size).randbytes(size // 2) + bytes(size // 2)
    assert decompress(encoding, encode(data), size) == data
    with pytest.raises(TooLarge):
        decompress(encoding, encode(data), size - 1)


def test_an_empty_body_is_empty(encoding, encode):
    assert decompress(encoding, encode(b""), 10) == decompress(encoding, b"", 10) == b""


def test_a_cut_or_corrupt_stream_is_refused(encoding, encode):
    encoded = encode(Random(1).randbytes(3000))
    for broken in (encoded[:-1], encoded[:-9], encoded[:1500], b"\x07not compressed at all"):
        with pytest.raises(BadData):
            decompress(encoding, broken, 1 << 20)
