"""Tells the rare span or log record that has too many elements to be opened within the memory budget."""

from typing import Any

from ..density import DENSE, PROTOBUF_MARKS, is_dense
from ..otlp import fields
from ..otlp.signals import Signal
from ..otlp.wire import BadData

MAX_OPENED_ELEMENTS = 2 * DENSE


def is_crowded(signal: Signal, item: bytes, depth: int = fields.MAX_DEPTH) -> bool:
    """Counts attributes, events, links and the members of values, down to `depth` messages."""
    if not is_dense(item, PROTOBUF_MARKS):
        return False
    descriptor: Any = signal.request.DESCRIPTOR
    for number in (1, 2, 2):
        descriptor = descriptor.fields_by_number[number].message_type
    try:
        count = fields.count_elements(descriptor, item, 0, len(item), MAX_OPENED_ELEMENTS, depth)
    except BadData:  # An unknown field of the obsolete group type.
        return True
    return count > MAX_OPENED_ELEMENTS
