"""Steps through JSON text of any size in runs of entries, each small enough to parse in one go.

It finds where entries end, and leaves checking them to the parser.
"""

import re
from collections.abc import Iterator
from functools import cache

RUN_SIZE = 64 << 10
# An entry nested deeper than this is stepped into, like a large one.
_RUN_DEPTH = 24

_SPACE = re.compile(rb"[ \t\r\n]*+")
_SCALAR = re.compile(rb'[^ \t\r\n",:\[\]{}]++')
_MARK_OR_QUOTE = re.compile(rb'[\[{,"]')
# It never ends inside a character, an escape or a surrogate pair.
_STRING_SLICE = re.compile(
    rb'(?:[^"\\]{1,256}+[\x80-\xbf]{0,3}+|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[0-9a-fA-F]{4}|\\.){1,1024}+',
    re.DOTALL,
)
_CLOSERS = {b"[": b"]", b"{": b"}"}


class Malformed(ValueError):
    def __init__(self, position: int) -> None:
        super().__init__(f"unexpected character or end at byte {position}")
        self.position = position


class Scanner:
    def __init__(self, text: bytes, position: int = 0) -> None:
        self.text = text
        self.position = position

    def peek(self) -> bytes:
        """The next byte that is not white space; empty at the end."""
        if space := _SPACE.match(self.text, self.position):
            self.position = space.end()
        return self.text[self.position : self.position + 1]

    def expect(self, token: bytes) -> None:
        if self.peek() != token:
            raise Malformed(self.position)
        self.position += len(token)

    def runs(self) -> Iterator[bytes | None]:
        """The list or object that comes next, as several small ones. At None, the caller reads one large entry."""
        opener = self.peek()
        closer = _CLOSERS[opener]
        self.position += 1
        has_more = self.peek() != closer
        while has_more:
            if run := _entries().match(self.text, self.position, self.position + RUN_SIZE):
                self.position = run.end() - run[0].endswith(b",")
                yield opener + self.text[run.start() : self.position] + closer
            else:
                yield None
            if has_more := self.peek() == b",":
                self.position += 1
                if self.peek() in b"]}":
                    raise Malformed(self.position)
        self.expect(closer)

    def string(self) -> Iterator[bytes]:
        """The string that comes next, as several short ones without their quotes."""
        self.expect(b'"')
        while piece := _STRING_SLICE.match(self.text, self.position):
            self.position = piece.end()
            yield piece[0]
        self.expect(b'"')

    def key(self) -> bytes:
        """A member's name, in its quotes."""
        key = b'"%b"' % b"".join(self.string())
        self.expect(b":")
        return key

    def scalar(self) -> bytes:
        self.peek()
        if not (scalar := _SCALAR.match(self.text, self.position)):
            raise Malformed(self.position)
        self.position = scalar.end()
        return scalar[0]

    def skip(self) -> Iterator[bytes]:
        """Pass the next value, yielding small documents that are all valid if it is."""
        first = self.peek()
        if first == b'"':
            yield from (b'"%b"' % piece for piece in self.string())
        elif first in _CLOSERS:
            for run in self.runs():
                if run:
                    yield run
                    continue
                if first == b"{":
                    yield self.key()
                yield from self.skip()
        else:
            yield self.scalar()


def has_more_values(text: bytes, most: int) -> bool:
    """Whether lists and objects hold more than `most` values, not counting what is inside strings."""
    position = count = 0
    while count <= most and (mark := _MARK_OR_QUOTE.search(text, position)):
        position = mark.end()
        if mark[0] != b'"':
            count += 1
            continue
        while piece := _STRING_SLICE.match(text, position):
            position = piece.end()
        position += 1
    return count > most


@cache
def _entries() -> re.Pattern[bytes]:
    string = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
    inside = rb'(?:[^"\[\]{}]++|%b)*+' % string
    for _ in range(_RUN_DEPTH):
        inside = rb'(?:[^"\[\]{}]++|%b|[\[{]%b[\]}])*+' % (string, inside)
    entry = rb'(?:[^"\[\]{},]++|%b|[\[{]%b[\]}])++' % (string, inside)
    return re.compile(rb"(?:%b(?:,|(?=[\]}])))++" % entry, re.DOTALL)
