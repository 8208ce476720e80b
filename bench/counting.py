"""Counts the spans or log records in an OTLP request without decoding them."""

from compression import zstd
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from isal import igzip

_GZIP_MAGIC, _ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


def _envelope_class() -> Any:
    """Traces and logs nest alike: field 1, then 2, then the items in field 2, left here as bytes."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="envelope.proto", syntax="proto3")
    for name, number, inner in (("Request", 1, ".Resource"), ("Resource", 2, ".Scope"), ("Scope", 2, None)):
        file.message_type.add(name=name).field.add(
            name="children",
            number=number,
            label=field.LABEL_REPEATED,
            type=field.TYPE_MESSAGE if inner else field.TYPE_BYTES,
            type_name=inner,
        )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Request"))


_Envelope = _envelope_class()


def decompressed(body: bytes) -> bytes:
    if body.startswith(_GZIP_MAGIC):
        return igzip.decompress(body)
    return zstd.decompress(body) if body.startswith(_ZSTD_MAGIC) else body


def count_items(body: bytes) -> int:
    if body.startswith(b"{"):
        # Inside a string the quotes would be escaped, so this matches only a span's own key.
        return body.count(b'"startTimeUnixNano"')
    resources = _Envelope.FromString(body).children
    return sum(len(scope.children) for resource in resources for scope in resource.children)
