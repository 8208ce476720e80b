"""The drop mode: takes the content out of a GenAI span or log record, and leaves its structure.

It lists what may stay, so that a dialect or a field nobody has seen yet loses its content too.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from typing import Any, Literal

from ...genai import names, parts
from ...genai.recognition import NAMESPACES
from ...otlp import values
from ...otlp.record import Record
from ...otlp.views_pb2 import Value
from ...util.caching import BoundedCache
from ...util.jsontext import Unreadable

_DROPPED = "[REDACTED]"

_LABELS = parts.LABELS | {"index", "tool_call_id", "size"}
_ENVELOPES = frozenset({"parts", "message", "tool_calls", "function"})

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LABEL_WORDS = frozenset(
    {"id", "name", "type", "kind", "role", "model", "provider", "system", "reason", "reasons", "version"}
    | {"status", "code", "tier", "effort", "fingerprint", "signature", "time", "timestamp", "tokens"}
    | {"streaming", "escaped", "formats"}
)
_CONTENT_WORDS = frozenset(
    {"content", "message", "messages", "msg", "prompt", "prompts", "completion", "input", "inputs", "output"}
    | {"outputs", "arguments", "args", "parameters", "result", "response", "text", "query", "question"}
    | {"answer", "body", "instructions", "description", "stacktrace", "events"}
)
# Namespaces of the OpenTelemetry conventions that describe the process and the transport.
_INFRASTRUCTURE = (
    "http.", "url.", "server.", "client.", "network.", "net.", "rpc.", "code.", "thread.", "service.",
    "deployment.", "telemetry.", "user_agent.", "otel.", "genai_collector.",
)  # fmt: skip
# A system prompt, not a provider's name; and a tool's own arguments, flattened into keys.
_LOOKS_LIKE_A_LABEL = re.compile(
    r"^(?!gen_ai\.system$|llm\.system$).*\.system$|(?:arguments|args|result|variables|\.value)\."
)
_PAYLOAD_ATTRIBUTES = (names.TOOL_CALL_ARGUMENTS, names.TOOL_CALL_RESULT)
_ONE_WORD = re.compile(r"[^\s\[{]{0,128}")


def drop_content(record: Record, kept_keys: Collection[str]) -> int:
    """Returns how many values changed."""
    changed = sum(
        _drop_value(attribute.value, _ROLES[key])
        for key, attribute in zip(record.keys, record.attributes, strict=True)
        if key not in kept_keys
    )
    changed += _drop_free_text(record.message)
    record.changed |= bool(changed)
    return changed + sum(drop_content(event, kept_keys) for event in record.events)


def _drop_value(value: Value, role: str) -> bool:
    is_number = values.type_of(value) in (None, int, float, bool)
    if (
        role == "label"
        or (role in ("content", "unknown") and is_number)
        or (role == "unknown" and _is_tag(value))
    ):
        return False
    before = copy(value)
    if role == "messages":
        with suppress(Unreadable, RecursionError):
            values.write_json(value, _structure(values.read_json(value)))
            return value != before
    values.write(value, _emptied(value))
    return value != before


def _drop_free_text(message: Any) -> bool:
    """A log record's body, and a span's status message: providers quote the prompt in errors."""
    if hasattr(message, "body") and (kind := values.type_of(message.body)):
        return _drop_value(message.body, "messages" if kind is dict else "payload")
    if changed := hasattr(message, "status") and message.status.message not in ("", _DROPPED):
        message.status.message = _DROPPED
    return changed


def _role_of(key: str) -> Literal["messages", "payload", "content", "label", "unknown"]:
    if key in names.MESSAGE_ATTRIBUTES:
        return "messages"
    if key in _PAYLOAD_ATTRIBUTES:
        return "payload"
    words = [word.lower() for word in _WORD.findall(key)] or [""]
    if key.startswith(_INFRASTRUCTURE):
        return "content" if words[-1] in ("body", "content", "text") else "label"
    if _LOOKS_LIKE_A_LABEL.search(key):
        return "content"
    if words[-1] in _LABEL_WORDS or key.startswith("gen_ai.usage.") or key == names.TERMINATION_REASON:
        return "label"
    return "content" if key.startswith(NAMESPACES) or not _CONTENT_WORDS.isdisjoint(words) else "unknown"


_ROLES = BoundedCache(_role_of, str.__sizeof__, 2 << 20)


def _is_tag(held: Value) -> bool:
    """Whether an application's own attribute is a word or a list of words, such as a tenant or a region."""
    try:
        value = values.read(held)
    except RecursionError:
        return False
    words = value if type(value) is list else [value]
    return all(type(word) is str and _ONE_WORD.fullmatch(word) for word in words)


def _emptied(value: Value) -> Any:
    """What was JSON or structured still is."""
    if (kind := values.type_of(value)) and kind in (list, dict, bytes):
        return kind()
    text = value.string_value.strip()
    brackets = (text[:1] + text[-1:]).decode("latin-1")
    return brackets if brackets in ("[]", "{}") and text != _DROPPED.encode() else _DROPPED


def _structure(value: Any) -> Any:
    if type(value) is list:
        return [_structure(entry) for entry in value]
    if type(value) is not dict:
        return None if value is None else _DROPPED
    kept = {}
    for key, member in value.items():
        if member is None or (key in _LABELS and type(member) not in (dict, list)):
            kept[key] = member
        elif key in _ENVELOPES:
            kept[key] = _structure(member)
        elif key == "parameters":
            kept[key] = {}
        elif key != "content" or not parts.holds_inline_media(value):  # Readers expect base64 there.
            kept[key] = _DROPPED
    return kept
