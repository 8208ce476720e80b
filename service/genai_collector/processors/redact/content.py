"""The drop mode: takes the content out of a span or log record, and leaves its structure.

Only what `labels` knows to be structure stays, so an emitter or a field that nobody has seen loses its content too.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from typing import Any

from ...genai import parts
from ...otlp import values
from ...otlp.record import Header, Record
from ...otlp.views_pb2 import LogRecord, Span, Value
from ...util.jsontext import Unreadable
from . import labels
from .labels import DROPPED, Role

# A signature is the model's thinking, encrypted.
_LABELS = (parts.LABELS | {"index", "tool_call_id", "size"}) - parts.SIGNATURES
_ENVELOPES = frozenset({"parts", "message", "tool_calls", "function"})
_SAMPLING_STATE = re.compile(r"\bot=(?:(?:th|rv):[0-9a-f]{1,14};?){1,2}(?=,|\Z)")
_SEVERITY = re.compile(
    r"(?:trace|debug|info(?:rmation)?|notice|warn(?:ing)?|error|severe|critical|fatal|fine(?:r|st)?)[2-4]?",
    re.I,
)
_SCHEMA_URL = re.compile(r"https://opentelemetry\.io/schemas/[\d.]{1,16}")


def drop_content(record: Record, kept_keys: Collection[str]) -> int:
    """Returns how many values changed."""
    message = record.message
    changed = _drop_attributes(record, kept_keys)
    if type(message) is Span:
        changed += sum(drop_content(event, kept_keys) for event in record.events)
        changed += sum(_drop_attributes(Record(link), kept_keys) for link in message.links)
        holders: list[Any] = [message, *message.links]
        for holder in holders:
            state = _SAMPLING_STATE.search(holder.trace_state)
            changed += _replace(holder, "trace_state", state[0] if state else "")
        # Providers quote the prompt in their errors.
        changed += _replace(message.status, "message", message.status.message and DROPPED)
    elif type(message) is LogRecord:
        is_message = values.type_of(message.body) is dict and record.name.startswith("gen_ai.")
        changed += _drop_value(message.body, "messages" if is_message else "payload", ())
        changed += _keep_if(message, "severity_text", _SEVERITY)
    if not labels.is_identifier(message.name):
        changed += _replace(message, "name", labels.name_without_content(message.name, _labels_of(record)))
    changed += _drop_unknown_fields(message)
    record.changed |= bool(changed)
    return changed


def drop_from_header(header: Header, kept_keys: Collection[str]) -> int:
    record = header.record
    changed = _drop_attributes(record, kept_keys) + _keep_if(header.message, "schema_url", _SCHEMA_URL)
    for field in ("name", "version") if header.parent else ():
        if not labels.is_token(text := getattr(record.message, field)):
            changed += _replace(record.message, field, labels.name_without_content(text, ()))
    changed += _drop_unknown_fields(header.message)
    record.changed |= bool(changed)
    return changed


def _replace(message: Any, field: str, text: str) -> bool:
    if changed := bool(getattr(message, field) != text):
        setattr(message, field, text)
    return changed


def _keep_if(message: Any, field: str, form: re.Pattern[str]) -> bool:
    return not form.fullmatch(getattr(message, field)) and _replace(message, field, "")


def _drop_unknown_fields(message: Any) -> bool:
    size = message.ByteSize()
    message.DiscardUnknownFields()
    return bool(message.ByteSize() != size)


def _labels_of(record: Record) -> list[str]:
    """The texts of the attributes that have stayed, which a name may repeat."""
    texts = (record.get(key) for key in record.keys if labels.ROLES[key] in ("label", "title"))
    return [text for text in texts if type(text) is str and text != DROPPED]


def _drop_attributes(record: Record, kept_keys: Collection[str]) -> int:
    unnamed = [key for key in record.keys if labels.ROLES[key] == "unnamed" and key not in kept_keys]
    if unnamed:
        record.remove(*unnamed)
    changed = len(unnamed)
    for key, attribute in zip(record.keys, record.attributes, strict=True):
        if key not in kept_keys:
            role = labels.ROLES[key]
            route = (
                [str(record.get("http.route") or ""), getattr(record.message, "name", "")]
                if role == "url"
                else ()
            )
            changed += _drop_value(attribute.value, role, route)
    return changed


def _drop_value(value: Value, role: Role, routes: Collection[str]) -> bool:
    kind = values.type_of(value)
    if kind is None or (kind in (int, float, bool) and role not in ("payload", "messages")):
        return False
    before = copy(value)
    with suppress(Unreadable, RecursionError):
        if role == "messages":
            values.write_json(value, _structure(values.read_json(value), is_part=False))
            return value != before
        if role == "url" and kind is str:
            values.write(value, labels.url_without_content(values.read(value), routes))
            return value != before
        if role in ("label", "title") and labels.fits(role, content := values.read(value)):
            values.write(value, content)  # Without any unknown fields in a list's entries.
            return value != before
    values.write(value, _emptied(value))
    return value != before


def _emptied(value: Value) -> Any:
    """What was JSON or structured still is."""
    if (kind := values.type_of(value)) and kind in (list, dict, bytes):
        return kind()
    text = value.string_value.strip()
    brackets = (text[:1] + text[-1:]).decode("latin-1")
    return brackets if brackets in ("[]", "{}") and text != DROPPED.encode() else DROPPED


def _structure(value: Any, is_part: bool) -> Any:
    if type(value) is list:
        return [_structure(entry, is_part) for entry in value]
    if type(value) is not dict:
        return None if value is None else DROPPED
    # A tool has a name. Anything else that has one may be a person.
    is_tool = value.get("type") in (*parts.CALLS, *parts.RESPONSES) if is_part else "role" not in value
    kept = {}
    for key, member in value.items():
        if not labels.is_identifier(key):
            continue
        if member is None or (key in _LABELS and labels.fits("label", member) and (is_tool or key != "name")):
            kept[key] = member
        elif key in _ENVELOPES:
            kept[key] = _structure(member, is_part=key == "parts")
        elif key == "parameters":
            kept[key] = {}
        elif key != "content" or not parts.holds_inline_media(value):  # Readers expect base64 there.
            kept[key] = DROPPED
    return kept
