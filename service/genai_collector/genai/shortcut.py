"""A shortcut through the rules for JSON that has only the usual fields.

Typed decoding leaves payloads as raw text and drops null members in C. Any other field, type or shape makes
it fail, and the general rules take over. A property test holds the two equal.
"""

from typing import Any, ClassVar, Literal, Union

import msgspec
from msgspec import Raw, field
from stringzilla import count as occurrences

from . import names
from .rules import NULLS
from .spelling import URL_TYPES, Spelling

# A raw null is not None, so each struct calls the one that must go `payload`.
_ABSENT = Raw()
_NULL = Raw(b"null")
_HOLD_MESSAGES = (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES)


class _Strict(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class _Text(_Strict, tag="text"):
    payload: Raw = field(default=_ABSENT, name="content")
    text_signature: str | None = None


class _Thought(_Strict):
    payload: Raw = field(default=_ABSENT, name="content")
    signature: str | None = None
    provider_name: str | None = None
    redacted: bool | None = None


class _ToolCall(_Strict, tag="tool_call"):
    id: str | None = None
    name: str | None = None
    payload: Raw = field(default=_ABSENT, name="arguments")


class _ToolResponse(_Strict, tag="tool_call_response"):
    id: str | None = None
    name: str | None = None
    response: Raw = _ABSENT
    payload: ClassVar[Raw] = _ABSENT


class _Media(_Strict):
    modality: str | None = None
    mime_type: str | None = None
    media_type: str | None = None
    uri: str | None = None
    url: str | None = None
    file_id: str | None = None
    payload: Raw = field(default=_ABSENT, name="content")


def _tagged(base: type[_Strict], *types: str) -> dict[str, type]:
    return {name: msgspec.defstruct(name, [], bases=(base,), tag=name) for name in types}


_THOUGHTS = _tagged(_Thought, "thinking", "reasoning")
_MEDIA = frozenset(_tagged(_Media, "uri", "blob", "binary", "file", *URL_TYPES.values()).values())
_Part: Any = Union[_Text, _ToolCall, _ToolResponse, *_THOUGHTS.values(), *_MEDIA]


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
    payload: Raw = field(default=_ABSENT, name="parameters")


_messages = msgspec.json.Decoder(list[_Message]).decode
_parts = msgspec.json.Decoder(list[_Part]).decode
_tools = msgspec.json.Decoder(list[_Tool]).decode
_encode = msgspec.json.Encoder().encode


def rewrite(attribute: str, text: bytes, spelling: Spelling, fired: list[str]) -> bytes | None:
    """Return the new text, `text` itself if no rule applies, or None to leave it to the general rules."""
    entries: list[Any]
    try:
        if attribute in _HOLD_MESSAGES:
            entries = holders = _messages(text)
        else:
            entries = _tools(text) if attribute == names.TOOL_DEFINITIONS else _parts(text)
            holders = [_Message("system", entries)]
    except (ValueError, RecursionError):
        return None
    already_fired = len(fired)
    foreign = _THOUGHTS[spelling.foreign_thinking]
    for holder in holders:
        has_media = False
        for part in holder.parts:
            if part.payload == _NULL:
                part.payload = _ABSENT
            if type(part) is foreign:
                part.__class__ = _THOUGHTS[spelling.thinking]
                fired.append(spelling.thinking_rule)
            elif type(part) in _MEDIA:
                has_media = True
        if has_media:
            _respell_media(holder.parts, spelling, fired)
    if nulls := occurrences(text, b"null"):
        rewritten = _encode(entries)
        # Payloads are copied, so each "null" that is gone was a member of the envelope.
        fired += [NULLS] * (nulls - occurrences(rewritten, b"null"))
        if len(fired) > already_fired:
            return rewritten
        # An escaped letter can spell a "null" that makes up for one that went.
        return None if occurrences(text, b"\\u006") or occurrences(text, b"\\u007") else text
    return _encode(entries) if len(fired) > already_fired else text


def _respell_media(parts: list[Any], spelling: Spelling, fired: list[str]) -> None:
    for index, part in enumerate(parts):
        if type(part) in _MEDIA:
            members = msgspec.to_builtins(part, builtin_types=(Raw,))
            if rule := spelling.respell_media(members):
                fired.append(rule)
                parts[index] = members
