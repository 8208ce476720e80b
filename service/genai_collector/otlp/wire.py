"""Protobuf's primitives."""

import struct

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5

pack_double = struct.Struct("<d").pack

# Lengths are encoded for every value that we write, and most are short.
_SHORT = [bytes((n,)) if n < 0x80 else bytes((n & 0x7F | 0x80, n >> 7)) for n in range(1 << 14)]


class BadData(ValueError):
    """A request that no retry can mend. The message names the cause and never quotes content."""


def varint(number: int) -> bytes:
    if 0 <= number < 0x4000:
        return _SHORT[number]
    number &= 0xFFFF_FFFF_FFFF_FFFF
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def delimited(tag: bytes, content: bytes) -> bytes:
    size = len(content)
    return tag + (_SHORT[size] if size < 0x4000 else varint(size)) + content


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    """Return the number and the position after it. Raises IndexError if it does not end."""
    number = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        position += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, position
    raise IndexError("a varint is longer than ten bytes")
