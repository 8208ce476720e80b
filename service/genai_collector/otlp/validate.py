"""From received protobuf to payloads that every later stage can trust."""

from functools import cache
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from google.protobuf.message import DecodeError

from ..density import PROTOBUF_MARKS, is_dense
from ..threads import LARGE
from . import fields, limits, mend, pieces, split
from .batch import Payload
from .json_text import DEEP_VALUE, INVALID_TEXT
from .signals import LOGS, TRACES, Signal
from .twins import twin
from .wire import BadData


def validate(signal: Signal, data: bytes, faults: set[str]) -> list[Payload]:
    """Return the request in one piece or more, or none if it is empty. Raises `BadData`.

    A large request is handled in pieces, so that others can pass between them.
    """
    if not _is_heavy(data):
        payload = _validated(signal, data, faults)
        return [payload] if payload.items else []
    holder = [data]
    del data
    payloads = []
    items = limits.Tally(limits.MAX_ELEMENTS, limits.TOO_MANY_ITEMS)
    for piece in pieces.cut(signal, holder.pop()):
        payloads.append((_validated_in_runs if _is_heavy(piece) else _validated)(signal, piece, faults))
        items.add(payloads[-1].items)
    return [payload for payload in payloads if payload.items]


def _is_heavy(data: bytes) -> bool:
    return len(data) > LARGE or is_dense(data, PROTOBUF_MARKS)


def _validated(signal: Signal, data: bytes, faults: set[str]) -> Payload:
    try:
        request = _validator(signal).FromString(data)
    except DecodeError:
        return _mended(signal, data, faults)
    if signal is TRACES:
        return Payload(data, len(request.resource_spans.scope_spans.spans))
    if signal is LOGS:
        return Payload(data, len(request.resource_logs.scope_logs.log_records))
    return split.counted(signal, data)


def _validated_in_runs(signal: Signal, data: bytes, faults: set[str]) -> Payload:
    try:
        _parse_in_runs(_validator(signal).DESCRIPTOR, data, 0, len(data), fields.MAX_DEPTH)
    except (DecodeError, BadData):
        return _mended(signal, data, faults)
    return split.counted(signal, data)


def _parse_in_runs(descriptor: Any, data: bytes, start: int, end: int, depth: int) -> None:
    parse, view = message_factory.GetMessageClass(descriptor).FromString, memoryview(data)
    for run in fields.runs(data, start, end):
        field = descriptor.fields_by_number.get(run.number)
        if field and field.message_type:
            if not depth:
                raise DecodeError
            _parse_in_runs(field.message_type, data, run.content, run.end, depth - 1)
        elif field and field.is_packed:
            if not mend.is_packed(field, view[run.content : run.end]):
                raise DecodeError
        else:
            parse(view[run.start : run.end])  # type: ignore[arg-type]


def _mended(signal: Signal, data: bytes, faults: set[str]) -> Payload:
    mended = mend.mend_text(signal, data)
    faults.add(DEEP_VALUE if mended == data else INVALID_TEXT)
    return split.counted(signal, mended)


@cache
def _validator(signal: Signal) -> Any:
    """The schema with lists of messages merged into one message: as strict, but it allocates little."""

    def merge(field: FieldDescriptorProto) -> None:
        if field.type == field.TYPE_MESSAGE and field.name not in ("spans", "log_records"):
            field.label = field.LABEL_OPTIONAL

    return twin(signal.request, merge)
