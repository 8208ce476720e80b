"""Walks a protobuf request that the strict parser refuses, to mend its text or to name what is wrong."""

import codecs
import re
from typing import Any, NamedTuple

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import DecodeError

from ..signals import Signal
from . import wire
from .derived_schema import NESTING_FIELDS
from .fields import RUN_SIZE
from .wire import BYTES_VALUE, BadData, varint

# In messages. An attribute uses three for each level of objects, and two for each level of arrays.
MAX_DEPTH = 30_010
# Down to an attribute of a span, the strict parser first says whether a message needs the walk at all.
_SKIPPABLE_DEPTH = 4
_OVERLONG_VARINT = re.compile(rb"[\x80-\xff]{10}")


class _Level(NamedTuple):
    descriptor: Any
    name: str
    end: int
    # Where this message's length goes in the output, and the output's size at its start.
    length_slot: int
    start_size: int


def repair_text(signal: Signal, data: bytes) -> bytes:
    """Replace invalid UTF-8 with U+FFFD, at any depth. Raises `BadData` for anything else that is wrong."""
    return _walk(signal, data, fold_at=None)


def truncate_nesting(signal: Signal, data: bytes, depth: int) -> bytes:
    """Retype lists and objects more than `depth` messages down as bytes values that hold their protobuf."""
    return _walk(signal, data, fold_at=depth)


def _walk(signal: Signal, data: bytes, fold_at: int | None) -> bytes:
    stack = [_Level(signal.request.DESCRIPTOR, "request", len(data), 0, 0)]
    output = [bytearray()]
    view = memoryview(data)
    position = size = 0
    while True:
        level = stack[-1]
        if position == level.end:
            stack.pop()
            if not stack:
                return b"".join(output)
            slot, length = level.length_slot, size - level.start_size
            output[slot] += varint(length)
            size += len(output[slot])
            if length < RUN_SIZE:  # Joined now, so that many small messages do not cost an object each.
                output[slot - 1] += b"".join(output[slot:])
                del output[slot:]
            continue
        start = position
        try:
            number, wire_type, tag_end, content, position = wire.read_field(data, position, level.end)
        except BadData as error:
            raise _bad(stack, str(error)) from None
        field = level.descriptor.fields_by_number.get(number) if wire_type == wire.DELIMITED else None
        chunk: bytes | memoryview = view[start:position]
        if field is None or field.type == Field.TYPE_BYTES:
            pass
        elif field.type == Field.TYPE_STRING:
            chunk = wire.delimited(data[start:tag_end], _mended(view[content:position]))
        elif field.type != Field.TYPE_MESSAGE:
            if field.is_repeated and not is_packed(field, view[content:position]):
                raise _bad(stack, f"{field.name} is not a list of numbers")
        elif fold_at is not None and len(stack) > fold_at and field.name in NESTING_FIELDS:
            chunk = BYTES_VALUE + data[tag_end:position]
        elif position > content and (
            fold_at
            or len(stack) > _SKIPPABLE_DEPTH
            or position - content > RUN_SIZE
            or not parses(field.message_type, data[content:position])
        ):
            if len(stack) > MAX_DEPTH:
                raise _bad(stack, f"a value is nested more than {MAX_DEPTH} messages deep")
            output[-1] += data[start:tag_end]
            output += (bytearray(), bytearray())
            size += tag_end - start
            stack.append(_Level(field.message_type, field.name, position, len(output) - 2, size))
            position = content
            continue
        output[-1] += chunk
        size += len(chunk)


def _mended(text: memoryview) -> bytes:
    """In slices, because one wide character makes a whole `str` four times as large."""
    slices = (text[start : start + RUN_SIZE] for start in range(0, len(text), RUN_SIZE))
    return b"".join(map(str.encode, codecs.iterdecode(map(bytes, slices), "utf-8", "replace")))


def is_packed(field: Any, content: memoryview) -> bool:
    """Whether `content` is a whole list of the field's numbers."""
    if field.type in (Field.TYPE_DOUBLE, Field.TYPE_FIXED64):
        return len(content) % 8 == 0
    return not content or (content[-1] < 0x80 and not _OVERLONG_VARINT.search(content))


def parses(descriptor: Any, data: bytes) -> bool:
    try:
        message_factory.GetMessageClass(descriptor).FromString(data)
    except DecodeError:
        return False
    return True


def _bad(stack: list[_Level], problem: str) -> BadData:
    return BadData(f"invalid protobuf in {'.'.join(level.name for level in stack[:8])}: {problem}")
