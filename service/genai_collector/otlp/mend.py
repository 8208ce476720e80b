"""Walks a protobuf request that the strict parser refuses, to mend its text or to name what is wrong."""

from typing import Any, NamedTuple

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import DecodeError

from . import wire
from .signals import Signal
from .twins import NESTING_FIELDS
from .values import BYTES
from .wire import BadData, read_varint, varint

# In messages. An attribute uses three for each level of objects, and two for each level of arrays.
MAX_DEPTH = 30_010
# Down to an attribute of a span, the strict parser first says whether a message needs the walk at all.
_SKIPPABLE_DEPTH = 4
_FIXED_SIZES = {wire.FIXED64: 8, wire.FIXED32: 4}


class _Level(NamedTuple):
    descriptor: Any
    name: str
    end: int
    # Where this message's length goes in the output, and the output's size at its start.
    length_slot: int
    start_size: int


def mend_text(signal: Signal, data: bytes) -> bytes:
    """Replace invalid UTF-8 with U+FFFD, at any depth. Raises `BadData` for anything else that is wrong."""
    return _walk(signal, data, fold_at=None)


def fold_deep_values(signal: Signal, data: bytes, depth: int) -> bytes:
    """Retype lists and objects more than `depth` messages down as bytes values that hold their protobuf."""
    return _walk(signal, data, fold_at=depth)


def _walk(signal: Signal, data: bytes, fold_at: int | None) -> bytes:
    stack = [_Level(signal.request.DESCRIPTOR, "request", len(data), 0, 0)]
    output: list[bytes] = []
    position = size = 0
    while True:
        level = stack[-1]
        if position == level.end:
            stack.pop()
            if not stack:
                return b"".join(output)
            output[level.length_slot] = varint(size - level.start_size)
            size += len(output[level.length_slot])
            continue
        start = position
        number, wire_type, tag_end, content, position = _read_field(data, position, stack)
        field = level.descriptor.fields_by_number.get(number) if wire_type == wire.DELIMITED else None
        chunk = None
        if field is None or field.type == Field.TYPE_BYTES:
            pass
        elif field.type == Field.TYPE_STRING:
            chunk = wire.delimited(
                data[start:tag_end], data[content:position].decode(errors="replace").encode()
            )
        elif field.type != Field.TYPE_MESSAGE:
            if not parses(level.descriptor, data[start:position]):
                raise _bad(stack, f"{field.name} is not a list of numbers")
        elif fold_at is not None and len(stack) > fold_at and field.name in NESTING_FIELDS:
            chunk = BYTES + data[tag_end:position]
        elif (
            fold_at or len(stack) > _SKIPPABLE_DEPTH or not parses(field.message_type, data[content:position])
        ):
            if len(stack) > MAX_DEPTH:
                raise _bad(stack, f"a value is nested more than {MAX_DEPTH} messages deep")
            output += (data[start:tag_end], b"")
            size += tag_end - start
            stack.append(_Level(field.message_type, field.name, position, len(output) - 1, size))
            position = content
            continue
        output.append(chunk or data[start:position])
        size += len(output[-1])


def _read_field(data: bytes, position: int, stack: list[_Level]) -> tuple[int, int, int, int, int]:
    """Return a field's number and wire type, and where its tag ends, its content starts and it ends."""
    try:
        tag, tag_end = read_varint(data, position)
        number, wire_type, content = tag >> 3, tag & 7, tag_end
        if not 0 < number < 1 << 29 or tag_end - position > 5:
            raise _bad(stack, "a field has an invalid number")
        if wire_type == wire.VARINT:
            _, end = read_varint(data, tag_end)
        elif wire_type == wire.DELIMITED:
            length, content = read_varint(data, tag_end)
            if content - tag_end > 5:
                raise _bad(stack, f"field {number} has an invalid length")
            end = content + length
        elif wire_type in _FIXED_SIZES:
            end = tag_end + _FIXED_SIZES[wire_type]
        else:
            raise _bad(stack, f"field {number} has the invalid wire type {wire_type}")
    except IndexError:
        raise _bad(stack, "a number is cut off") from None
    if end > stack[-1].end:
        raise _bad(stack, f"field {number} is cut off")
    return number, wire_type, tag_end, content, end


def parses(descriptor: Any, data: bytes) -> bool:
    try:
        message_factory.GetMessageClass(descriptor).FromString(data)
    except DecodeError:
        return False
    return True


def _bad(stack: list[_Level], problem: str) -> BadData:
    return BadData(f"invalid protobuf in {'.'.join(level.name for level in stack[:8])}: {problem}")
