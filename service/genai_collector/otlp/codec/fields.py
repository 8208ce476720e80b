"""Goes through a protobuf message of any size in runs of fields, each small enough to parse in one go."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError

from . import wire
from .wire import BadData

RUN_SIZE = 32 << 10
# Where the strict parser stops.
MAX_DEPTH = 100
_HIGHEST_NUMBER = 20


class Run(NamedTuple):
    start: int
    end: int
    # For a run that is one large field: its number, and where its content starts.
    number: int = 0
    content: int = 0


def runs(data: bytes, start: int, end: int) -> Iterator[Run]:
    """Raises `BadData` if the bytes are not a sequence of fields."""
    position = start
    while position < end:
        if (
            position + 2 < end
            and data[position] & 0x87 == 2
            and data[position + 1] > 127 > data[position + 2]
        ):
            # Most spans have a tag of one byte and a length of two.
            position += 3 + (data[position + 1] & 0x7F | data[position + 2] << 7)
            if position > end:
                raise BadData("invalid protobuf: a field is cut off")
        elif short := _short_fields().match(data, position, min(end, position + RUN_SIZE)):
            position = short.end()
        else:
            try:
                number, _, _, content, stop = wire.read_field(data, position, end)
            except BadData as error:
                raise BadData(f"invalid protobuf: {error}") from None
            if stop - position > RUN_SIZE:
                if position > start:
                    yield Run(start, position)
                yield Run(position, stop, number, content)
                start = stop
            position = stop
        if position - start >= RUN_SIZE:
            yield Run(start, position)
            start = position
    if start < end:
        yield Run(start, end)


def parse(data: bytes) -> Any:
    """Any message, with each delimited field as a list of bytes; see `entries`."""
    try:
        return any_message().FromString(data)
    except DecodeError:
        raise BadData("invalid protobuf: a field is cut off or has an invalid tag") from None


def entries(message: Any, number: int) -> Any:
    return getattr(message, f"field_{number}")


def count_elements(
    descriptor: Any, data: bytes, start: int, end: int, most: int, depth: int = MAX_DEPTH
) -> int:
    """The messages in lists, down to `depth` messages below this one. Counting stops once it passes `most`."""
    count = 0
    for run in runs(data, start, end):
        if not run.number:
            count += _count_in_run(descriptor, data[run.start : run.end], depth)
        elif (field := descriptor.fields_by_number.get(run.number)) and field.message_type:
            count += field.is_repeated
            if depth > 1:
                count += count_elements(
                    field.message_type, data, run.content, run.end, most - count, depth - 1
                )
        if count > most:
            break
    return count


def _count_in_run(descriptor: Any, data: bytes, depth: int) -> int:
    count = 0
    for found, messages in parse(data).ListFields():
        if (field := descriptor.fields_by_number.get(found.number)) and field.message_type:
            count += len(messages) * field.is_repeated
            if depth > 1:
                # Concatenated messages parse as one, with their lists joined.
                count += _count_in_run(field.message_type, b"".join(messages), depth - 1)
    return count


@cache
def any_message() -> Any:
    schema = FileDescriptorProto(name="any.proto", syntax="proto3")
    fields, kinds = schema.message_type.add(name="Any").field, FieldDescriptorProto
    for number in range(1, _HIGHEST_NUMBER + 1):
        fields.add(name=f"field_{number}", number=number, type=kinds.TYPE_BYTES, label=kinds.LABEL_REPEATED)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Any"))


@cache
def _short_fields() -> re.Pattern[bytes]:
    """Steps over fields of under 128 bytes with no Python for each."""

    def tag(wire_type: int) -> bytes:
        last, continued = (re.escape(bytes(range(first + wire_type, first + 128, 8))) for first in (0, 128))
        return rb"(?:[%b]|[%b][\x80-\xff]{0,3}+[\x00-\x7f])" % (last, continued)

    contents = {
        wire.DELIMITED: b"|".join(rb"\x%02x.{%d}" % (size, size) for size in range(128)),
        wire.VARINT: rb"[\x80-\xff]{0,9}+[\x00-\x7f]",
        wire.FIXED64: b".{8}",
        wire.FIXED32: b".{4}",
    }
    fields = (b"%b(?:%b)" % (tag(wire_type), content) for wire_type, content in contents.items())
    return re.compile(b"(?:%b)++" % b"|".join(fields), re.DOTALL)
