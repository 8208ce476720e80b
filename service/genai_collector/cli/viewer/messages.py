"""A record's conversation, in the form that both the terminal and the page draw."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ...genai import names, parts
from ...genai.extraction.messages import parsed_or_text
from ...genai.vendors.media import as_base64, from_url
from ...otlp.record import Record
from ...util import jsontext
from ...util.jsontext import Unreadable
from ...util.search import hash64


@dataclass
class Part:
    kind: Literal["text", "thinking", "call", "result", "media", "other"]
    # For media, its URL.
    text: str = ""
    # Of a tool, or the MIME type or modality of media.
    name: str = ""
    call_id: str = ""
    base64: str = ""
    result: Part | None = None


@dataclass
class Message:
    role: str
    parts: list[Part]


def messages_of(record: Record) -> list[Message]:
    try:
        return list(_messages(record))
    except RecursionError:
        return [Message("?", [Part("other", "(nested too deep to show)")])]


def _messages(record: Record) -> Iterator[Message]:
    if instructions := _entries(record, names.SYSTEM_INSTRUCTIONS):
        yield Message("system", list(map(_part, instructions)))
    for entry in _entries(record, names.INPUT_MESSAGES) + _entries(record, names.OUTPUT_MESSAGES):
        if type(entry) is dict and type(entry.get("parts")) is list:
            yield Message(str(entry.get("role", "?")), list(map(_part, entry["parts"])))
        else:
            yield Message("?", [_part(entry)])
    tool = {"name": record.get(names.TOOL_NAME), "id": record.get(names.TOOL_CALL_ID)}
    if names.TOOL_CALL_ARGUMENTS in record:
        yield Message(
            "assistant",
            [_part(tool | {"type": "tool_call", "arguments": record.get(names.TOOL_CALL_ARGUMENTS)})],
        )
    if names.TOOL_CALL_RESULT in record:
        yield Message(
            "tool",
            [_part(tool | {"type": "tool_call_response", "response": record.get(names.TOOL_CALL_RESULT)})],
        )


def _entries(record: Record, key: str) -> list[Any]:
    try:
        value = record.messages(key)
    except Unreadable:
        value = record.get(key)
    return value if type(value) is list else [value] if value else []


def _part(part: Any) -> Part:
    if type(part) is not dict or type(kind := part.get("type")) is not str:
        return Part("other", as_text(part))
    name, call_id, url = (
        as_text(part.get("name") or ""),
        as_text(part.get("id") or ""),
        part.get("url") or part.get("uri"),
    )
    if kind in ("text", "thinking", "reasoning"):
        text = as_text(part.get("content") or ("(redacted)" if part.get("redacted") else ""))
        return Part("text" if kind == "text" else "thinking", text)
    if kind in parts.CALLS or kind in parts.RESPONSES:
        payload = as_text(parsed_or_text(part.get(parts.PAYLOAD_OF[kind], "")))
        return Part("call" if kind in parts.CALLS else "result", payload, name, call_id)
    if type(url) is str and url.startswith("data:") and "content" in (inline := from_url(url, None)):
        return _part(inline)
    if kind in parts.MEDIA or type(url) is str:
        what = as_text(parts.mime_type_of(part) or part.get("modality") or kind.removesuffix("-url"))
        inline_data = as_base64(part.get("content")) if parts.holds_inline_media(part) else None
        return Part("media", as_text(url or part.get("file_id") or ""), what, base64=inline_data or "")
    return Part("other", as_text(part))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value).decode()


@dataclass
class Shown:
    """The parts that have been shown of a trace. A part that one call has twice is shown twice."""

    _counts: Counter[int] = field(default_factory=Counter)

    def new_among(self, messages: list[Message]) -> list[Message]:
        own, fresh = Counter[int](), []
        for message in messages:
            new = []
            for part in message.parts:
                # Not by id or by role, since a tool's span and the next call spell those differently.
                key = hash64(
                    repr((part.kind, part.name if part.kind == "call" else "", part.text, part.base64))
                )
                own[key] += 1
                if own[key] > self._counts[key]:
                    new.append(part)
            if new:
                fresh.append(Message(message.role, new))
        self._counts |= own
        return fresh


def with_results_at_their_calls(messages: list[Message]) -> list[Message]:
    """A message that had only results is left with no parts."""
    unanswered: dict[tuple[str, str], Part] = {}
    paired = []
    for message in messages:
        kept = []
        for part in map(replace, message.parts):
            key = (part.call_id, "") if part.call_id else ("", part.name)
            if part.kind == "result" and key in unanswered:
                unanswered.pop(key).result = part
                continue
            if part.kind == "call":
                unanswered[key] = part
            kept.append(part)
        paired.append(Message(message.role, kept))
    return paired
