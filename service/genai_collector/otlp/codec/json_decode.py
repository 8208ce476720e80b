"""OTLP/JSON to protobuf bytes, by the quickest way that the request's size and spelling allow."""

from typing import Any

import orjson
from google.protobuf.descriptor import Descriptor

from ...util.density import JSON_MARKS, is_dense
from ...util.jsonscan import Malformed
from ..signals import Signal
from . import json_shortcut, json_text
from .json_fields import WrongField, table_of, write_message
from .json_large import NOT_AN_OBJECT, LargeRequest
from .wire import BadData

_LARGE = 1 << 20
# The shortcut builds all its objects at once, so it takes only as much as an SDK's full batch of chat spans.
_MAX_SHORTCUT = 5 << 20
_MAX_SHORTCUT_VALUES = 300_000


def is_crowded(body: bytes) -> bool:
    return is_dense(body, JSON_MARKS, _MAX_SHORTCUT_VALUES)


def decode(signal: Signal, body: bytes, faults: set[str] | None = None) -> bytes:
    """Return the protobuf request, or raise `BadData`. What had to be mended is added to `faults`."""
    if len(body) <= _MAX_SHORTCUT and not is_crowded(body):
        data = json_shortcut.decode(signal, body)
        if data is not None:
            return data
    return decode_message(signal.request.DESCRIPTOR, body, faults)


def decode_message(descriptor: Any, body: bytes, faults: set[str] | None = None) -> bytes:
    faults = set() if faults is None else faults
    try:
        try:
            return _decode(descriptor, body, faults)
        except (orjson.JSONDecodeError, RecursionError) as error:
            if len(body) >= _LARGE and not isinstance(error, RecursionError):
                raise
        return _decode(descriptor, json_text.truncate_nesting(body, faults), faults)
    except orjson.JSONDecodeError as error:
        place = f" at character {error.pos}" if len(body) < _LARGE else ""
        raise BadData(f"invalid JSON: {error.msg}{place}") from None
    except Malformed as error:
        raise BadData(f"invalid JSON: {error}") from None
    except RecursionError:
        raise BadData("invalid JSON: nested too deep outside an attribute") from None


def _decode(descriptor: Descriptor, body: bytes, faults: set[str]) -> bytes:
    try:
        if len(body) >= _LARGE:
            return LargeRequest(body, faults).convert(descriptor)
        if type(request := json_text.loads(body, faults)) is not dict:
            raise BadData(NOT_AN_OBJECT)
        return write_message(table_of(descriptor), request)
    except WrongField as error:
        path = error.path[::-1]
        shown = ".".join(path if len(path) < 12 else [*path[:6], "..", *path[-4:]])
        raise BadData(f"invalid OTLP/JSON: {shown} is not {error.expected}") from None
