"""Variants of the full OTLP schema, derived from it so that they follow its releases."""

from collections.abc import Callable

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import Message

NESTING_FIELDS = ("array_value", "kvlist_value")
ID_SIZES = {"trace_id": 16, "span_id": 8, "parent_span_id": 8}


def derive(original: type[Message], edit: Callable[[FieldDescriptorProto], None]) -> type[Message]:
    """A class that reads the same bytes as `original`, with `edit` applied to every field."""
    pool = descriptor_pool.DescriptorPool()
    added: set[str] = set()

    def add(file: FileDescriptor) -> None:
        if file.name in added:
            return
        added.add(file.name)
        for dependency in file.dependencies:
            add(dependency)
        schema = FileDescriptorProto.FromString(file.serialized_pb)
        messages = list(schema.message_type)
        for message in messages:
            messages += message.nested_type
            for field in message.field:
                edit(field)
        pool.Add(schema)

    add(original.DESCRIPTOR.file)  # type: ignore[arg-type]
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(original.DESCRIPTOR.full_name))
