"""Protobuf's primitives."""

import struct
from collections.abc import Iterator

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5
# The tag of `AnyValue.bytes_value`.
BYTES_VALUE = b"\x3a"
_FIXED_SIZES = {FIXED64: 8, FIXED32: 4}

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


def varints(sizes: list[int]) -> Iterator[bytes]:
    return map(_SHORT.__getitem__ if max(sizes) < 0x4000 else varint, sizes)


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


def read_field(data: bytes, position: int, limit: int) -> tuple[int, int, int, int, int]:
    """Return a field's number and wire type, and where its tag ends, its content starts and it ends."""
    try:
        tag, tag_end = read_varint(data, position)
        number, wire_type, content = tag >> 3, tag & 7, tag_end
        if not 0 < number < 1 << 29 or tag_end - position > 5:
            raise BadData("a field has an invalid number")
        if wire_type == VARINT:
            _, end = read_varint(data, tag_end)
        elif wire_type == DELIMITED:
            length, content = read_varint(data, tag_end)
            if content - tag_end > 5:
                raise BadData(f"field {number} has an invalid length")
            end = content + length
        elif wire_type in _FIXED_SIZES:
            end = tag_end + _FIXED_SIZES[wire_type]
        else:
            raise BadData(f"field {number} has the invalid wire type {wire_type}")
    except IndexError:
        raise BadData("a number is cut off") from None
    if end > limit:
        raise BadData(f"field {number} is cut off")
    return number, wire_type, tag_end, content, end
