"""A shortcut through the rules for JSON that has only the usual fields.

Typed decoding leaves payloads as raw text and drops null members in C. Any other field, type or shape makes
it fail, and the general rules take over. A property test holds the two equal.
"""

from typing import Any, Literal

import msgspec
from msgspec import Raw
from stringzilla import count as occurrences

from . import names
from .rules import NULLS
from .spelling import Spelling

_ABSENT = Raw()
_NULL = Raw(b"null")
_TEXTUAL = frozenset({"text", "tool_call", "tool_call_response", "thinking", "reasoning"})


class _Strict(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class _Part(_Strict):
    type: Literal[
        "text", "thinking", "reasoning", "tool_call", "tool_call_response", "compaction",
        "uri", "image-url", "audio-url", "video-url", "document-url", "blob", "binary", "file",
    ]  # fmt: skip
    id: str | None = None
    name: str | None = None
    content: Raw = _ABSENT
    arguments: Raw = _ABSENT
    response: Raw = _ABSENT
    signature: str | None = None
    text_signature: str | None = None
    provider_name: str | None = None
    redacted: bool | None = None
    modality: str | None = None
    mime_type: str | None = None
    media_type: str | None = None
    uri: str | None = None
    url: str | None = None
    file_id: str | None = None


class _Message(_Strict):
    role: Literal["system", "user", "assistant", "tool"]
    parts: list[_Part]
    name: str | None = None
    finish_reason: str | None = None
    provider: str | None = None
    model: str | None = None
    api: str | None = None
    response_id: str | None = None


class _Tool(_Strict, kw_only=True):
    type: str | None = None
    name: str
    description: str | None = None
    parameters: Raw = _ABSENT


_messages = msgspec.json.Decoder(list[_Message]).decode
_parts = msgspec.json.Decoder(list[_Part]).decode
_tools = msgspec.json.Decoder(list[_Tool]).decode
_encode = msgspec.json.Encoder().encode


def rewrite(attribute: str, text: bytes, spelling: Spelling, fired: list[str]) -> bytes | None:
    """Return the new text, `text` itself if no rule applies, or None to leave it to the general rules."""
    entries: list[Any]
    rules: list[str] = []
    try:
        if attribute == names.TOOL_DEFINITIONS:
            entries = _tools(text)
            for tool in entries:
                if tool.parameters == _NULL:
                    tool.parameters = _ABSENT
        elif attribute == names.SYSTEM_INSTRUCTIONS:
            entries = _parts(text)
            _respell(entries, spelling, rules)
        else:
            entries = _messages(text)
            for message in entries:
                _respell(message.parts, spelling, rules)
    except (ValueError, RecursionError):
        return None
    nulls = occurrences(text, b"null")
    if not nulls and not rules:
        return text
    rewritten = _encode(entries)
    if nulls:
        # Payloads are copied, so each "null" that is gone was a member of the envelope.
        rules += [NULLS] * (nulls - occurrences(rewritten, b"null"))
    fired += rules
    return rewritten if rules else text


def _respell(parts: list[Any], spelling: Spelling, fired: list[str]) -> None:
    for index, part in enumerate(parts):
        if part.content == _NULL:
            part.content = _ABSENT
        if part.arguments == _NULL:
            part.arguments = _ABSENT
        kind = part.type
        if part.response == _NULL and kind != "tool_call_response":
            part.response = _ABSENT
        if kind == spelling.foreign_thinking:
            part.type = spelling.thinking
            fired.append(spelling.thinking_rule)
        elif kind not in _TEXTUAL:
            members = msgspec.to_builtins(part, builtin_types=(Raw,))
            if rule := spelling.respell_media(members):
                fired.append(rule)
                parts[index] = members
