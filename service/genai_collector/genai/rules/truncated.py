"""Saves what is whole in a list of messages, parts or tools that an SDK's length limit has cut."""

import re
from contextlib import suppress
from typing import NamedTuple

import msgspec

from ...util import jsontext
from ...util.jsontext import Unreadable

# A string, which may be the cut one, or a bracket.
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+(")?|[\[\]{}]', re.DOTALL)
_BROKEN_ESCAPE = re.compile(rb"(?:\\u[dD][89abAB]..)?(?:\\u.{0,3})?\Z")
_TEXT_SO_FAR = re.compile(rb'\{\s*"type"\s*:\s*"(?:text|thinking|reasoning)"\s*,\s*"(?:content|text)"\s*:\s*')
_OPENS_PARTS = re.compile(rb'"role"\s*:\s*"[^"]*+".*"(?:parts|content)"\s*:\s*\Z', re.DOTALL)


class _Open(NamedTuple):
    bracket: bytes
    position: int


def repair(text: bytes) -> bytes | None:
    """None unless `text` is JSON that was cut, and something of it is left."""
    if _is_valid(text):
        return None
    repaired = _closed(text)
    return repaired if repaired and _is_valid(repaired) else None


def _is_valid(text: bytes) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except msgspec.DecodeError, RecursionError:
        with suppress(Unreadable):
            return jsontext.loads(text) is not None
        return False
    return True


def _closed(text: bytes) -> bytes | None:
    """The entries that are whole, then the whole parts of the message that was cut.

    The start of a text that was cut is kept too, as a part with `"truncated": true`. The start of anything
    else, such as a URL or a tool's arguments, would be a wrong one.
    """
    stack: list[_Open] = []
    end, closers = 0, b""
    in_parts = False
    for token in _TOKEN.finditer(text):
        first = token[0][:1]
        if first in b"[{":
            if len(stack) == 2:
                in_parts = first == b"[" and bool(
                    _OPENS_PARTS.search(text[stack[1].position : token.start()][-300:])
                )
            stack.append(_Open(first, token.start()))
        elif first in b"]}":
            if len(stack) < 2 or stack[0].bracket != b"[":
                return None
            stack.pop()
            if len(stack) == 1 or (len(stack) == 3 and in_parts):
                end, closers = token.end(), b"]" if len(stack) == 1 else b"]}]"
        elif not token[1] or token.end() == len(text):
            is_in_a_part = len(stack) == 2 or (len(stack) == 4 and in_parts)
            if is_in_a_part and _TEXT_SO_FAR.fullmatch(text, stack[-1].position, token.start()):
                masked = token[0][: -1 if token[1] else None].replace(b"\\\\", b"__")
                broken = _BROKEN_ESCAPE.search(masked, max(len(masked) - 12, 0))
                kept = text[: token.start() + (broken.start() if broken else len(masked))]
                return kept + b'","truncated":true}' + (b"]" if len(stack) == 2 else b"]}]")
    return text[:end] + closers if end else None
