"""The bytes of a queue file, format version 1.

A file is a run of records, and each is one export request:

    marker      4 bytes   F5 47 43 51
    checksum    uint32    CRC-32 of the rest of the record
    size        uint32    bytes of content
    items       uint32    spans, log records or data points
    content               the protobuf request as one zstd frame

Numbers are little-endian. After damage, a reader goes on at the next marker that starts a whole record.
"""

import os
import struct
from collections.abc import Iterator
from compression import zstd
from typing import BinaryIO

from isal.isal_zlib import crc32

from ..otlp.batch import Payload
from ..otlp.codec.compression import compress

FORMAT_VERSION = 1

_MARKER = b"\xf5GCQ"
_HEADER = struct.Struct("<4sIII")
_CHECKED_FROM = 8


def encode(payload: Payload) -> bytes:
    content = compress("zstd", payload.data)
    checksum = crc32(content, crc32(struct.pack("<II", len(content), payload.items)))
    return _HEADER.pack(_MARKER, checksum, len(content), payload.items) + content


def decode(data: bytes) -> tuple[list[Payload], bytes]:
    """Return the whole records of a file, and the bytes that belong to none."""
    payloads, damaged = [], []
    position = 0
    while position < len(data):
        end = position + _HEADER.size
        if end <= len(data):
            _, checksum, size, items = _HEADER.unpack_from(data, position)
            content = memoryview(data)[end : end + size]
            if 0 < size == len(content) and checksum == crc32(
                memoryview(data)[position + _CHECKED_FROM : end + size]
            ):
                payloads.append(Payload(zstd.decompress(content), items))
                position = end + size
                continue
        end = data.find(_MARKER, position + 1)
        end = len(data) if end < 0 else end
        damaged.append(data[position:end])
        position = end
    return payloads, b"".join(damaged)


def item_counts(file: BinaryIO) -> Iterator[int]:
    """Each record's items, from the headers alone, up to the first damage."""
    while len(header := file.read(_HEADER.size)) == _HEADER.size and header.startswith(_MARKER):
        _, _, size, items = _HEADER.unpack(header)
        file.seek(size, os.SEEK_CUR)
        yield items
