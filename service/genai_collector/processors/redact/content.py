"""The drop mode: takes the content out of a GenAI span or log record, and leaves its structure.

It lists what may stay, so that a dialect or a field nobody has seen yet loses its content too.
"""

import re
from collections.abc import Collection
from typing import Any, Literal

from ...caching import BoundedCache
from ...genai import names
from ...genai.jsontext import Unreadable
from ...otlp import values
from ...otlp.item import Item
from ..recognize import NAMESPACES

_DROPPED = "[REDACTED]"

_LABELS = frozenset(
    {"role", "type", "id", "name", "index", "finish_reason", "provider", "provider_name", "model", "api"}
    | {"response_id", "tool_call_id", "modality", "mime_type", "media_type", "file_id", "redacted", "size"}
    | {"signature", "text_signature"}
)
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


def drop_content(item: Item, kept_keys: Collection[str]) -> int:
    """Returns how many values changed."""
    item.flush()
    changed = 0
    last = dict(zip(item.keys, item.attributes, strict=True))
    for key, attribute in zip(item.keys, item.attributes, strict=True):
        if key in kept_keys or (role := _ROLES[key]) == "label":
            continue
        encoded = attribute.value
        if role == "messages" and attribute is last[key]:
            try:
                item.set_json(key, _structure(item.json(key)))
                changed += item.encoded(key) != encoded
                continue
            except (Unreadable, RecursionError):
                pass
        elif role != "payload" and encoded[:1] in (b"", values.INT, values.DOUBLE, values.BOOL):
            continue
        if role == "unknown" and _is_tag(encoded):
            continue
        if (emptied := _emptied(encoded)) != encoded:
            item.replace(attribute, emptied)
            changed += 1
    return changed + _drop_free_text(item) + sum(drop_content(event, kept_keys) for event in item.events)


def _drop_free_text(item: Item) -> bool:
    """A log record's body, and a span's status message: providers quote the prompt in errors."""
    message = item.message
    if body := getattr(message, "body", b""):
        try:
            is_message = body[:1] == values.OBJECT
            message.body = values.encode(_structure(values.decode(body))) if is_message else _emptied(body)
        except RecursionError:
            message.body = _emptied(body)
        changed: bool = message.body != body
    elif changed := hasattr(message, "status") and message.status.message not in ("", _DROPPED):
        message.status.message = _DROPPED
    item.changed |= changed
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


def _is_tag(encoded: bytes) -> bool:
    """Whether an application's own attribute is a word or a list of words, such as a tenant or a region."""
    try:
        value = values.decode(encoded)
    except RecursionError:
        return False
    words = value if type(value) is list else [value]
    return all(type(word) is str and _ONE_WORD.fullmatch(word) for word in words)


def _emptied(encoded: bytes) -> bytes:
    """What was JSON or structured still is."""
    if encoded[:1] in (values.ARRAY, values.OBJECT, values.BYTES):
        return encoded[:1] + b"\0"
    text = (values.text_of(encoded) or b"").strip()
    brackets = (text[:1] + text[-1:]).decode("latin-1")
    return values.encode(brackets if brackets in ("[]", "{}") and text != _DROPPED.encode() else _DROPPED)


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
        elif key != "content" or value.get("type") not in ("blob", "binary"):  # Readers expect base64 there.
            kept[key] = _DROPPED
    return kept
