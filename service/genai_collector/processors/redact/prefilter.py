"""One expression that says where, in raw protobuf or JSON, a secret may be. It errs only toward yes.

A detector sees one decoded string. Its expression is loosened to match the same secret while that string is
still escaped, at any depth, and has other bytes around it:

- Anchors and word boundaries go.
- An element that can match a character which JSON escapes also matches any escape.
- An escaped character that needed no escaping, such as `\\u0040`, is suspect by itself.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import re2

from .detector import Detector, SensitiveKey, compile_re2

# A search may read to the end of the text, so their number is bounded. Then the rest goes piece by piece.
MOST_SEARCHES = 64

_HEX = "[0-9a-fA-F]"
_UNIT = "u" + _HEX * 4
_ESCAPE = rf"""\\+(?:{_UNIT}(?:\\+{_UNIT})?|x{_HEX * 2}|U{_HEX * 8}|[nrtbf/"'])"""
# The last two are the letters beyond ASCII that match k and s when case is ignored.
_NEEDLESS_ESCAPE = r"\\(?:(?:u00|x|U000000)[2-7][0-9a-fA-F]|(?:u|U0000)(?:212[aA]|017[fF]))"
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
        try:
            compiled = compile_re2("|".join(f"(?:{hint})" for hint in (*hints, _NEEDLESS_ESCAPE)))
        except re2.error:  # Too large as one expression, so everything is suspect.
            compiled = compile_re2("")
        # Takes bytes and a position, and gives the next match or None.
        self.search = compiled.search

    def among(self, pieces: list[bytes]) -> Iterator[int]:
        """The indexes of the suspect pieces. A search has a fixed cost, so they are searched as one."""
        joined, ends = b"".join(pieces), list(accumulate(map(len, pieces)))
        index = -1
        for _ in range(MOST_SEARCHES):
            match = self.search(joined, ends[index] if index >= 0 else 0)
            if not match or (index := bisect_right(ends, match.start())) == len(pieces):
                return
            yield index
        yield from (
            rest
            for rest in range(index + 1, len(pieces))
            if pieces[rest] and self.search(bytes(pieces[rest]))
        )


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
