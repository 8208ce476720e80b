"""A detector: an RE2 expression that finds candidates, and the checks that an expression cannot make."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import re2

type Bounds = tuple[int, int]

EDGE = r"(?:\b|_)"
# For the very start of a match. The prefilter drops other word boundaries, but checks this one.
WORD_START = r"(?:\b)"
START = rf"(?:{WORD_START}|_)"
# Models and word processors write numbers with no-break spaces and typographic hyphens.
SPACE = r"[ \x{a0}\x{2009}\x{202f}]"
DASH = r"[\-\x{2010}-\x{2013}]"
GAP = rf"(?:{SPACE}|{DASH}|\.)"
# Between a word such as "phone" and its number.
NAMES_A_NUMBER = (
    r"""(?:[ _\-]?(?:number|num|no|nr)\.?)?(?: is| was)?["'*\]]{0,3} ?[:=#>|]?\*{0,2}[ \t]{0,4}["'`]?"""
)

_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
# A refused match up to this long may overlap a true one. Trying again inside longer ones would be quadratic.
_LONGEST_RETRIED = 64


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 32 << 20
    return options


def compile_re2(expression: str) -> Any:
    """An expression over UTF-8 bytes. Raises `re2.error`."""
    return re2.compile(expression.encode(), _options())


@dataclass(frozen=True)
class Detector:
    name: str
    expression: str
    # Given the text and a candidate's bounds, returns those of the secret, or None if there is none.
    confirm: Callable[[bytes, int, int], Bounds | None] | None = None
    # A user's expression is masked whole, and may name the backslashes that we read as escapes.
    custom: bool = False
    # A shorter expression that matches wherever this one does.
    hint: str | None = None

    @cached_property
    def compiled(self) -> Any:
        return compile_re2(self.expression)

    def find(self, text: bytes) -> Iterator[Bounds]:
        """The bounds of each secret: the group of a built-in expression, or a whole custom one."""
        position = 0
        while position < len(text) and (match := self.compiled.search(text, position)):
            start, end = match.span(0 if self.custom else match.lastindex)
            secret = self.confirm(text, start, end) if self.confirm else (start, end)
            if secret and secret[1] > start:
                yield secret
                position = secret[1]
            else:
                position = start + 1 if end - start <= _LONGEST_RETRIED else end


class ExpressionSet:
    """Tells in one pass which expressions match somewhere in a text. If it cannot, it names them all."""

    def __init__(self, expressions: Sequence[str]) -> None:
        self._all = range(len(expressions))
        self._set = re2.Set.SearchSet(_options())
        try:
            # RE2 reports a lack of memory as no match at all. The last expression always matches, to tell.
            for expression in (*expressions, r"\z"):
                self._set.Add(expression.encode())
            self._set.Compile()
        except re2.error:
            self._set = None

    def matching(self, text: bytes) -> Sequence[int]:
        """Their indexes, in order."""
        indexes = self._set and self._set.Match(text)
        return sorted(indexes)[:-1] if indexes else self._all


@dataclass(frozen=True)
class SensitiveKey:
    """A key that makes a secret of a value which alone would not be one."""

    name: str
    # How the key ends, in any letter case.
    ending: str
    fits: Callable[[bytes], object]
    # A closer look at a key that ends so.
    confirm: Callable[[bytes], object] = bool

    @cached_property
    def _compiled(self) -> Any:
        return compile_re2(f"(?i:{self.ending})$")

    def matches(self, key: bytes) -> bool:
        return bool(self._compiled.search(key) and self.confirm(key))


def digits_of(text: bytes) -> bytes:
    return text.translate(None, _NOT_DIGITS)


def within_number(text: bytes, start: int, end: int, joiners: bytes) -> bool:
    """Whether more digits are joined on, as in a decimal, a version or a serial number."""
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    return (len(before) == 2 and before[:1].isdigit() and before[1] in joiners) or (
        after[1:].isdigit() and after[0] in joiners
    )
