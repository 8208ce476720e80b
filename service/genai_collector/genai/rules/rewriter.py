"""Rewrites one message attribute, as text or as a parsed value."""

from functools import partial
from typing import Any

from ...util import jsontext
from ...util.density import DENSE
from ...util.jsontext import Unreadable
from . import general, piecewise
from .general import NullScope, Rules
from .shortcut import Shortcut
from .spelling import SpellingName
from .verbatim import restore_payloads


def is_crowded(text: bytes) -> bool:
    return jsontext.is_crowded(text, DENSE)


class Rewriter:
    """Each method returns its very input when no rule applies, and raises `Unreadable` if it cannot tell.

    The names of the rules that changed something are appended to `fired`.
    """

    def __init__(
        self,
        spelling: SpellingName = "canonical",
        strip_nulls: NullScope = "envelope",
        splits_results: bool = False,
    ) -> None:
        self._rules = Rules(spelling, strip_nulls, splits_results)
        # The shortcut would pass over text that holds one of these.
        needs_general = [b"null"] * (strip_nulls == "all") + [b"tool_call_response"] * splits_results
        self.text_by_shortcut = Shortcut(self._rules.spelling, needs_general).rewrite

    def text(self, attribute: str, text: bytes, fired: list[str], is_a_run: bool = False) -> bytes:
        if len(text) > DENSE and not is_a_run and is_crowded(text):
            rewrite_run = partial(self.text, attribute, is_a_run=True)
            return piecewise.rewrite(attribute, text, fired, rewrite_run, self._rules.splits_results)
        return self.text_by_shortcut(attribute, text, fired) or self.text_in_general(attribute, text, fired)

    def text_in_general(self, attribute: str, text: bytes, fired: list[str]) -> bytes:
        applied: list[str] = []
        parsed = general.parse(attribute, text)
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
