"""From received protobuf to payloads that every later stage can trust."""

from functools import cache
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from google.protobuf.message import DecodeError

from ...util.density import COSTLY_PROTOBUF_MARKS, is_dense
from ...util.threads import LARGE
from .. import views_pb2 as views
from ..batch import Payload, count_items
from ..signals import LOGS, TRACES, Signal
from . import fields, limits, pieces, repair
from .derived_schema import derive
from .json_text import DEEP_VALUE, INVALID_TEXT
from .wire import BadData

# A processor makes objects for each scope and item of a piece.
_MAX_UNCUT = 16 << 10
_COUNTED = ("scope_spans", "spans", "scope_logs", "log_records")

# A payload, and the number of its scopes.
type _Checked = tuple[Payload, int]


def validate(signal: Signal, data: bytes, faults: set[str]) -> list[Payload]:
    """Return the request in one piece or more, or none if it is empty. Raises `BadData`.

    A large request is handled in pieces, so that others can pass between them.
    """
    if not _is_heavy(data):
        payload, scopes = _validated(signal, data, faults)
        if scopes + payload.items <= _MAX_UNCUT:
            return [payload] if payload.items else []
    holder = [data]
    del data
    payloads = []
    items = limits.Tally(limits.MAX_ELEMENTS, limits.TOO_MANY_ITEMS)
    for piece in pieces.cut(signal, holder.pop()):
        payload, _ = (_validated_in_runs if _is_heavy(piece) else _validated)(signal, piece, faults)
        items.add(payload.items)
        payloads.append(payload)
    return [payload for payload in payloads if payload.items]


def _is_heavy(data: bytes) -> bool:
    return len(data) > LARGE or is_dense(data, COSTLY_PROTOBUF_MARKS)


def _validated(signal: Signal, data: bytes, faults: set[str]) -> _Checked:
    try:
        request = _validator(signal).FromString(data)
    except DecodeError:
        return _mended(signal, data, faults)
    if signal is TRACES:
        scopes = request.resource_spans.scope_spans
        return Payload(data, sum([len(scope.spans) for scope in scopes])), len(scopes)
    if signal is LOGS:
        scopes = request.resource_logs.scope_logs
        return Payload(data, sum([len(scope.log_records) for scope in scopes])), len(scopes)
    return _counted(signal, data)


def _validated_in_runs(signal: Signal, data: bytes, faults: set[str]) -> _Checked:
    try:
        _parse_in_runs(_validator(signal).DESCRIPTOR, data, 0, len(data), fields.MAX_DEPTH)
    except DecodeError, BadData:
        return _mended(signal, data, faults)
    return _counted(signal, data)


def _parse_in_runs(descriptor: Any, data: bytes, start: int, end: int, depth: int) -> None:
    parse, view = message_factory.GetMessageClass(descriptor).FromString, memoryview(data)
    for run in fields.runs(data, start, end):
        field = descriptor.fields_by_number.get(run.number)
        if field and field.message_type:
            if not depth:
                raise DecodeError
            _parse_in_runs(field.message_type, data, run.content, run.end, depth - 1)
        elif field and field.is_packed:
            if not repair.is_packed(field, view[run.content : run.end]):
                raise DecodeError
        else:
            parse(view[run.start : run.end])  # type: ignore[arg-type]


def _mended(signal: Signal, data: bytes, faults: set[str]) -> _Checked:
    mended = repair.repair_text(signal, data)
    faults.add(DEEP_VALUE if mended == data else INVALID_TEXT)
    return _counted(signal, mended)


def _counted(signal: Signal, data: bytes) -> _Checked:
    request = views.Request.FromString(data)
    return Payload(data, count_items(signal, request)), sum(len(each.scopes) for each in request.resources)


@cache
def _validator(signal: Signal) -> Any:
    """The schema with lists of messages merged into one message: as strict, but it allocates little."""

    def merge(field: FieldDescriptorProto) -> None:
        if field.type == field.TYPE_MESSAGE and field.name not in _COUNTED:
            field.label = field.LABEL_OPTIONAL

    return derive(signal.request, merge)
