"""Says where, in raw protobuf or JSON, a secret may be. It errs only toward yes.

A detector sees one decoded string. Its expression is loosened to match the same secret while that string is
still escaped, at any depth, and has other bytes around it:

- Anchors and word boundaries go.
- An element that can match a character which JSON escapes also matches any escape.
- An escaped character that needed no escaping, such as `\\u0040`, is suspect by itself.

One pass tells which hints match at all. They are kept simple, since the states that RE2 builds for a set are the
product of each expression's. Only for a hint that matches does a closer expression then look for the place.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import re2

from .detector import WORD_START, Detector, ExpressionSet, SensitiveKey, compile_re2

# A search may read to the end of the text, so their number is bounded. Then all the rest is suspect.
MOST_SEARCHES = 64
# A search has a fixed cost, so small pieces are searched together.
_RUN_BYTES = 6 << 10

_HEX = "[0-9a-fA-F]"
_UNIT = "u" + _HEX * 4
_ESCAPE = rf"""\\+(?:{_UNIT}(?:\\+{_UNIT})?|x{_HEX * 2}|U{_HEX * 8}|[nrtbf/"'])"""
# The last two are the letters beyond ASCII that match k and s when case is ignored.
_NEEDLESS_ESCAPE = r"\\(?:(?:u00|x|U000000)[2-7][0-9a-fA-F]|(?:u|U0000)(?:212[aA]|017[fF]))"
# The protobuf tags of what is redacted. `:` is that of bytes in a value, and `b` that of a log record's event name.
_TAG = r"(?:[\n\x12*](?:\C{1,4}:)?|b)"
# A word may directly follow an escape, or a length whose last byte reads as a letter or a digit.
_WORD_START = rf"(?:\b|{_ESCAPE}|{_TAG}(?:\C{{1,3}}\b)?\w)"
# What follows a key in JSON, and in protobuf.
_AFTER_KEY = r"""(?:\\*"(?:\s|\\+[nrt])*:|\x12)"""
# What follows the name in `{"name": "DB_PASSWORD", "value": "..."}`.
_BEFORE_VALUE = r"""\\*",(?:\s|\\+[nrt])*\\*"[vV]alue"""
# An OTLP integer is a varint, whose length shows its size: 13 digits or more, and 8 or more.
_CARD_SIZED_INTEGER = r"[\x0a\x12][\x07-\x0a]\x18"
_LONG_INTEGER = r"[\x0a\x12][\x05-\x0a]\x18"

_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_ELEMENT = re.compile(
    r"""(?P<anchor>[$^]|\\[AzbB])
      | (?P<group>\((?:\?P?<\w+>|(?!\?)))
      | (?P<syntax>\(\?[a-zA-Z-]*[:)]|\{\d+(?:,\d*)?\}|[)|*+?])
      | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]
      | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\?.""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_ITEM = r"(?:\\[dw]|\\[-!#-&(-.:-@\[\]^_`{-~])"
# Printable ASCII other than quotes and slashes, alone or as a class.
_NEVER_ESCAPED = re.compile(
    rf"{_PLAIN_ITEM}|[ !#-&,\-0-Z\]_-~]"
    rf"|\[(?!\^)(?:\d-\d|[a-z]-[a-z]|[A-Z]-[A-Z]|(?:{_PLAIN_ITEM}|[ !#-&(-,.0-Z^-~])(?!-[^\]]))*-?\]"
)


class Prefilter:
    def __init__(self, detectors: Sequence[Detector], keys: Sequence[SensitiveKey]) -> None:
        hints = [_loosened(detector.hint or detector.expression) for detector in detectors]
        endings = dict.fromkeys(key.ending for key in keys)
        hints += [f"(?i:{_loosened(ending)})(?:{_AFTER_KEY}|{_BEFORE_VALUE})" for ending in endings]
        hints.append(_LONG_INTEGER if any(detector.custom for detector in detectors) else _CARD_SIZED_INTEGER)
        hints.append(_NEEDLESS_ESCAPE)
        self._hints = ExpressionSet(hints)
        self._closer = {index: closer for index, closer in enumerate(map(_closer, detectors)) if closer}
        self._compiled = cache(lambda index: _compiled_or_empty(self._closer.get(index, hints[index])))

    def suspects(self, text: bytes) -> bool:
        for index in self._hints.matching(text):
            if index not in self._closer or self._compiled(index).search(text):
                return True
        return False

    def places_in(self, text: bytes) -> SuspectPlaces | None:
        """None if the text holds no secret."""
        if not (hints := self._hints.matching(text)):
            return None
        places = SuspectPlaces(text, list(map(self._compiled, hints)))
        return places if places.first_from(0) < len(text) else None

    def among(self, pieces: list[bytes]) -> Iterator[int]:
        """The indexes of the suspect pieces."""
        starts, first = [0, *accumulate(map(len, pieces))], 0
        while first < len(pieces):
            offset = position = starts[first]
            end = max(bisect_right(starts, offset + _RUN_BYTES) - 1, first + 1)
            if end == first + 1:
                if self.suspects(pieces[first]):
                    yield first
            elif places := self.places_in(b"".join(pieces[first:end])):
                while (position := offset + places.first_from(position - offset)) < starts[end]:
                    index = bisect_right(starts, position) - 1
                    yield index
                    position = starts[index + 1]
            first = end


class SuspectPlaces:
    def __init__(self, text: bytes, hints: list[Any]) -> None:
        self._text = text
        # Where each hint matches next.
        self._next = dict.fromkeys(hints, -1)
        self._searches = 0

    def first_from(self, position: int) -> int:
        """The text's length if there is none. `position` must not go back."""
        for hint, place in self._next.items():
            if place < position:
                if self._searches == MOST_SEARCHES:
                    return position
                self._searches += 1
                match = hint.search(self._text, position)
                self._next[hint] = match.start() if match else len(self._text)
        return min(self._next.values())


def _closer(detector: Detector) -> str | None:
    """It rules out the digits and letters in the middle of an id, which the hint cannot."""
    if detector.custom or WORD_START not in detector.expression:
        return None
    return _WORD_START.join(map(_loosened, detector.expression.split(WORD_START)))


def _compiled_or_empty(expression: str) -> Any:
    try:
        return compile_re2(expression)
    except re2.error:  # Too large once it is loosened, so everything is suspect.
        return compile_re2("")


def _loosened(expression: str) -> str:
    unquoted = _QUOTED.sub(lambda found: found[0] if found[1] is None else re2.escape(found[1]), expression)
    return _ELEMENT.sub(_loosened_element, unquoted)


def _loosened_element(element: re.Match[str]) -> str:
    if element["anchor"]:
        return "(?:)"
    if element["group"]:
        return "(?:"
    if element["syntax"] or _NEVER_ESCAPED.fullmatch(element[0]):
        return element[0]
    matches_backslash = compile_re2(element[0]).fullmatch(b"\\")
    return rf"(?:{element[0]}|{_ESCAPE}|\\+)" if matches_backslash else f"(?:{element[0]}|{_ESCAPE})"
