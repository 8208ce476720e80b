"""From received protobuf to payloads that every later stage can trust."""

from functools import cache
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from google.protobuf.message import DecodeError

from ..threads import LARGE
from . import mend, split
from . import views_pb2 as views
from .batch import Payload
from .json_text import DEEP_VALUE, INVALID_TEXT
from .signals import LOGS, TRACES, Signal
from .twins import twin
from .wire import BadData

# A large request is handled in pieces, so that others can pass between them.
_PIECE = 512 << 10
# Each takes two bytes or more, so only a large request or item can have too many.
MAX_ELEMENTS = LARGE // 2


def validate(signal: Signal, data: bytes, faults: set[str]) -> list[Payload]:
    """Return the request in one piece or more, or none if it is empty. Raises `BadData`."""
    pieces = [data] if len(data) <= LARGE else _pieces(signal, data)
    payloads = [_validated(signal, piece, faults) for piece in pieces]
    return [payload for payload in payloads if payload.items]


def _validated(signal: Signal, data: bytes, faults: set[str]) -> Payload:
    try:
        request = _validator(signal).FromString(data)
    except DecodeError:
        mended = mend.mend_text(signal, data)
        faults.add(DEEP_VALUE if mended == data else INVALID_TEXT)
        payload = split.counted(signal, mended)
    else:
        if signal is TRACES:
            payload = Payload(data, len(request.resource_spans.scope_spans.spans))
        elif signal is LOGS:
            payload = Payload(data, len(request.resource_logs.scope_logs.log_records))
        else:
            payload = split.counted(signal, data)
    if len(data) > LARGE and signal in (TRACES, LOGS):
        _check_attribute_count(signal, payload.data)
    return payload


@cache
def _validator(signal: Signal) -> Any:
    """The schema with lists of messages merged into one message: as strict, but it allocates little."""

    def merge(field: FieldDescriptorProto) -> None:
        if field.type == field.TYPE_MESSAGE and field.name not in ("spans", "log_records"):
            field.label = field.LABEL_OPTIONAL

    return twin(signal.request, merge)


def _pieces(signal: Signal, data: bytes) -> list[bytes]:
    try:
        request = views.Request.FromString(data)
    except DecodeError:
        request = views.Request.FromString(mend.mend_text(signal, data))
    elements = len(request.resources)
    for resource in request.resources:
        elements += len(resource.scopes)
        if elements <= MAX_ELEMENTS:
            elements += sum(len(scope.items) for scope in resource.scopes)
        if elements > MAX_ELEMENTS:
            raise BadData(f"a request holds at most {MAX_ELEMENTS} resources, scopes and items in all")
    return split.split_by_size(request, _PIECE)


def _check_attribute_count(signal: Signal, data: bytes) -> None:
    parse = views.SpanElements.FromString if signal is TRACES else views.LogRecordElements.FromString
    for resource in views.Request.FromString(data).resources:
        for scope in resource.scopes:
            for item in scope.items:
                if sum(len(elements) for _, elements in parse(item).ListFields()) > MAX_ELEMENTS:
                    raise BadData(f"an item holds at most {MAX_ELEMENTS} attributes, events and links in all")
