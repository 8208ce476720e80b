"""Rewrites one message attribute, as text or as a parsed value."""

from functools import partial
from typing import Any

from ..caching import BoundedCache
from ..density import DENSE
from . import jsontext, names, piecewise, rules, shortcut
from .jsontext import Unreadable
from .rules import NullScope, Rules
from .spelling import SpellingName
from .verbatim import restore_payloads

MAX_REMEMBERED_SIZE = 32 << 10
REMEMBERED_BYTES = 4 << 20


def size_when_remembered(tools: bytes) -> int:
    """The text, its rewritten form, and the rules that fired."""
    return 3 * len(tools)


class Rewriter:
    """Each method returns its very input when no rule applies, and raises `Unreadable` if it cannot tell.

    The names of the rules that changed something are appended to `fired`.
    """

    def __init__(self, spelling: SpellingName = "canonical", strip_nulls: NullScope = "envelope") -> None:
        self._rules = Rules(spelling, strip_nulls)
        # An application offers the same tools on call after call.
        self._remembered_tools = BoundedCache(self._tools, size_when_remembered, REMEMBERED_BYTES)

    def text(self, attribute: str, text: bytes, fired: list[str]) -> bytes:
        if attribute == names.TOOL_DEFINITIONS and len(text) <= MAX_REMEMBERED_SIZE:
            remembered, applied = self._remembered_tools[text]
            fired += applied
            return remembered if applied else text
        if len(text) > DENSE and jsontext.is_crowded(text, DENSE):
            return piecewise.rewrite(attribute, text, fired, partial(self._text_at_once, attribute))
        return self._text_at_once(attribute, text, fired)

    def _text_at_once(self, attribute: str, text: bytes, fired: list[str]) -> bytes:
        if not (self._rules.strips_payloads and b"null" in text):
            rewritten = shortcut.rewrite(attribute, text, self._rules.spelling, fired)
            if rewritten is not None:
                return rewritten
        return self.text_in_general(attribute, text, fired)

    def _tools(self, text: bytes) -> tuple[bytes, list[str]]:
        fired: list[str] = []
        return self._text_at_once(names.TOOL_DEFINITIONS, text, fired), fired

    def text_in_general(self, attribute: str, text: bytes, fired: list[str]) -> bytes:
        applied: list[str] = []
        parsed = rules.parse(attribute, text)
        value = self.value(attribute, parsed, applied)
        if not applied:
            return text
        try:
            if type(parsed) is dict or (type(parsed) is list and dict in map(type, parsed)):
                restore_payloads(text, parsed, value)
            rewritten = jsontext.dumps(value)
        except RecursionError:
            raise Unreadable("too_deep") from None
        fired += applied
        return rewritten

    def value(self, attribute: str, value: Any, fired: list[str]) -> Any:
        applied: list[str] = []
        try:
            rewritten = self._rules.apply(attribute, value, applied)
        except RecursionError:
            raise Unreadable("too_deep") from None
        fired += applied
        return rewritten if applied else value
