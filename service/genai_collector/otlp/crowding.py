"""Tells the rare span, log record or resource that has too many elements to be opened within the memory budget."""

from typing import Any

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from ..util.density import DENSE, PROTOBUF_MARKS, is_dense
from .codec import fields
from .codec.wire import BadData
from .signals import LOGS, TRACES

ITEM_TYPES = {TRACES: Span, LOGS: LogRecord}


def is_crowded(message_type: Any, encoded: bytes, depth: int = fields.MAX_DEPTH) -> bool:
    """Counts attributes, events, links and the members of values, down to `depth` messages."""
    if not is_dense(encoded, PROTOBUF_MARKS, DENSE // 2):
        return False
    encoded = bytes(encoded)
    try:
        return fields.count_elements(message_type.DESCRIPTOR, encoded, 0, len(encoded), DENSE, depth) > DENSE
    except BadData:  # An unknown field of the obsolete group type.
        return True
