"""A shortcut through the rules for JSON that has only the usual fields.

Typed decoding leaves payloads as raw text and drops null members in C. Any other field, type or shape makes
it fail, and the general rules take over. A property test holds the two equal.
"""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, Union

import msgspec
from msgspec import Raw, field

from ...util.search import occurrences
from .. import names
from ..parts import FIELDS, MEDIA, MEDIA_FIELDS, MESSAGE_FIELDS, PAYLOAD_OF, TOOL_FIELDS
from ..schema import Role
from .general import NULLS
from .spelling import Spelling

# A raw null is not None, so each struct calls the one that must go `payload`.
_ABSENT = Raw()
_NULL = Raw(b"null")
_HOLD_MESSAGES = (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES)


class _Strict(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


def _struct(name: str, fields: Mapping[str, Any], payload: str = "") -> type:
    """A tool's response may be null, so it is no `payload`."""
    members: list[Any] = [
        (key, bool | None if hint is bool else str | None, None)
        for key, hint in fields.items()
        if key != payload
    ]
    if payload and payload != "response":
        members.append(("payload", Raw, field(default=_ABSENT, name=payload)))
    elif payload:
        members.append((payload, Raw, _ABSENT))
    defaults = {"payload": _ABSENT} if payload in ("", "response") else {}
    return msgspec.defstruct(name, members, bases=(_Strict,), namespace=defaults)


def _tagged(base: type, *kinds: str) -> dict[str, type]:
    return {kind: msgspec.defstruct(kind, [], bases=(base,), tag=kind) for kind in kinds}


# Types with one base have one layout, which is what lets a part change its class.
_THOUGHTS = _tagged(_struct("Thought", FIELDS["thinking"], "content"), "thinking", "reasoning")
_MEDIA = frozenset(_tagged(_struct("Media", dict.fromkeys(sorted(MEDIA_FIELDS)), "content"), *MEDIA).values())
_OTHERS = [
    _tagged(_struct(kind, fields, PAYLOAD_OF[kind]), kind)[kind]
    for kind, fields in FIELDS.items()
    if kind not in _THOUGHTS and kind not in MEDIA
]
_Part: Any = Union[*_OTHERS, *_THOUGHTS.values(), *_MEDIA]
_Message: Any = msgspec.defstruct(
    "Message",
    [
        ("role", Role),
        ("parts", list[_Part]),
        *((key, str | None, None) for key in MESSAGE_FIELDS if key not in ("role", "parts")),
    ],
    bases=(_Strict,),
)
_Tool: Any = _struct("Tool", {"type": str} | TOOL_FIELDS, "parameters")

_DECODERS = {
    **dict.fromkeys(_HOLD_MESSAGES, msgspec.json.Decoder(list[_Message]).decode),
    names.SYSTEM_INSTRUCTIONS: msgspec.json.Decoder(list[_Part]).decode,
    names.TOOL_DEFINITIONS: msgspec.json.Decoder(list[_Tool]).decode,
}
_parts_of = attrgetter("parts")
_encode = msgspec.json.Encoder().encode


class Shortcut:
    def __init__(self, spelling: Spelling, refused: Sequence[bytes] = ()) -> None:
        """Text that holds one of `refused` is left to the general rules."""
        self._spelling, self._refused = spelling, refused
        self._foreign_thought, self._thought = (
            _THOUGHTS[spelling.foreign_thinking],
            _THOUGHTS[spelling.thinking],
        )
        self._may_change = _MEDIA | {self._foreign_thought}

    def rewrite(self, attribute: str, text: bytes, fired: list[str]) -> bytes | None:
        """Return the new text, `text` itself if no rule applies, or None to leave it to the general rules."""
        if self._refused and any(map(text.__contains__, self._refused)):
            return None
        try:
            entries: list[Any] = _DECODERS[attribute](text)
        except ValueError, RecursionError:
            return None
        already_fired, nulls, may_change = len(fired), occurrences(text, b"null"), self._may_change
        for parts in map(_parts_of, entries) if attribute in _HOLD_MESSAGES else (entries,):
            has_media = False
            for part in parts:
                if nulls and part.payload == _NULL:
                    part.payload = _ABSENT
                if type(part) not in may_change:
                    continue
                if type(part) is self._foreign_thought:
                    part.__class__ = self._thought
                    fired.append(self._spelling.thinking_rule)
                else:
                    has_media = True
            if has_media:
                self._respell_media(parts, fired)
        if nulls:
            rewritten = _encode(entries)
            # Payloads are copied, so each "null" that is gone was a member of the envelope.
            fired += [NULLS] * (nulls - occurrences(rewritten, b"null"))
            if len(fired) > already_fired:
                return rewritten
            # An escaped letter can spell a "null" that makes up for one that went.
            return None if occurrences(text, b"\\u006") or occurrences(text, b"\\u007") else text
        return _encode(entries) if len(fired) > already_fired else text

    def _respell_media(self, parts: list[Any], fired: list[str]) -> None:
        for index, part in enumerate(parts):
            if type(part) in _MEDIA:
                members = msgspec.to_builtins(part, builtin_types=(Raw,))
                if rule := self._spelling.respell_media(members):
                    fired.append(rule)
                    parts[index] = members
