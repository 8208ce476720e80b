"""Rewrites one message attribute, as text or as a parsed value."""

from functools import lru_cache
from typing import Any

from . import jsontext, names, rules, shortcut
from .jsontext import Unreadable
from .rules import NullScope, Rules
from .spelling import SpellingName
from .verbatim import restore_payloads

MAX_REMEMBERED_SIZE = 32 << 10


class Rewriter:
    """Each method returns its very input when no rule applies, and raises `Unreadable` if it cannot tell.

    The names of the rules that changed something are appended to `fired`.
    """

    def __init__(self, spelling: SpellingName = "canonical", strip_nulls: NullScope = "envelope") -> None:
        self._rules = Rules(spelling, strip_nulls)
        # An application offers the same tools on call after call.
        self._remembered_tools = lru_cache(128)(self._tools)

    def text(self, attribute: str, text: bytes, fired: list[str], remember: bool = True) -> bytes:
        if attribute == names.TOOL_DEFINITIONS and remember and len(text) <= MAX_REMEMBERED_SIZE:
            remembered, applied = self._remembered_tools(text)
            fired += applied
            return remembered if applied else text
        if not (self._rules.strips_payloads and b"null" in text):
            rewritten = shortcut.rewrite(attribute, text, self._rules.spelling, fired)
            if rewritten is not None:
                return rewritten
        return self.text_in_general(attribute, text, fired)

    def _tools(self, text: bytes) -> tuple[bytes, list[str]]:
        fired: list[str] = []
        return self.text(names.TOOL_DEFINITIONS, text, fired, remember=False), fired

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
