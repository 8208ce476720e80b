"""Redacts a string that may be JSON.

JSON is scanned, not parsed: only the strings and numbers at suspect places are decoded, and every other byte
stays. That also covers what a parser hides or refuses: repeated keys, any depth, and a cut end.
"""

import re
from collections.abc import Generator, Iterator

from ...util import jsontext
from ...util.jsontext import Unreadable
from .detector import SensitiveKey
from .masker import Edit, Masker, spliced
from .prefilter import SuspectPlaces

# How often JSON may be nested inside a string.
_DEEPEST = 12
_SURELY_JSON = re.compile(rb'\s*+[\[{][\s\[{]*+"')
_MAYBE_JSON = re.compile(rb'\s*+[\["]')
# After a key, or after the name in `{"name": "DB_PASSWORD", "value": "..."}`.
_BEFORE_VALUE = re.compile(rb'\s*+(?:,\s*+"[vV]alue"\s*+)?:[\s\[]*+')
_NUMBER = re.compile(rb"-?\d[\d.eE+-]*+")
_BETWEEN_STRINGS = re.compile(rb"(?:[\s\[\]{}:,]|-?\d++(?:\.\d++)?(?:[eE][+-]?\d++)?(?=\s*+(?:[,\]}]|\Z))"
                              rb"|true|false|null|NaN|-?Infinity)*+")  # fmt: skip


def redact_string(masker: Masker, text: bytes, key: SensitiveKey | None = None, depth: int = 0) -> bytes:
    """Return `text` itself if it holds no secret. JSON stays JSON."""
    if not _is_json(text):
        return masker.by_key(text, key) or masker.text(text)
    if not (suspects := masker.prefilter.places_in(text)):
        return text
    if depth > _DEEPEST:
        return masker.withhold()
    return spliced(text, _Scan(masker, text, depth).edits(suspects))


def _is_json(text: bytes) -> bool:
    if _SURELY_JSON.match(text):
        return True
    if not _MAYBE_JSON.match(text):
        return False
    try:
        jsontext.loads(text)
    except Unreadable:
        return False
    return True


class _Scan:
    def __init__(self, masker: Masker, text: bytes, depth: int) -> None:
        self._masker = masker
        self._text = text
        self._depth = depth
        # Of the same length, but each quote left in it opens or closes a string.
        self._outline = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")

    def edits(self, suspects: SuspectPlaces) -> Iterator[Edit]:
        outline = self._outline
        position = 0  # Never inside a string.
        while position < len(outline) and (suspect := suspects.first_from(position)) < len(outline):
            quotes = outline.count(b'"', position, suspect + 1)
            last_quote = outline.rfind(b'"', position, suspect + 1)
            if quotes % 2:
                position = yield from self._member(last_quote)
            elif last_quote == suspect:
                position = yield from self._member(outline.rfind(b'"', position, suspect))
            else:
                start, position = max(last_quote + 1, position), self._next_quote(suspect)
                yield from self._between_strings(start, position)

    def _next_quote(self, position: int) -> int:
        found = self._outline.find(b'"', position)
        return len(self._outline) if found < 0 else found

    def _member(self, quote: int) -> Generator[Edit, None, int]:
        """Redact a string and, if it is a sensitive key, its value. Returns the position after them."""
        text = self._text
        end, content = yield from self._string(quote, None)
        joint = _BEFORE_VALUE.match(text, end)
        if not joint or not (key := self._masker.sensitive(content)):
            return end
        if text.startswith(b'"', joint.end()):
            end, _ = yield from self._string(joint.end(), key)
        elif number := _NUMBER.match(text, joint.end()):
            yield from self._number(number, key)
            end = number.end()
        return end

    def _string(self, quote: int, key: SensitiveKey | None) -> Generator[Edit, None, tuple[int, bytes]]:
        start, end = quote + 1, self._next_quote(quote + 1)
        content = raw = self._text[start:end]
        if b"\\" in raw:
            try:
                content = jsontext.loads(b'"%b"' % raw).encode(errors="surrogatepass")
            except Unreadable:  # Cut inside an escape, or not JSON after all.
                if (masked := self._masker.by_key(raw, key) or self._masker.text(raw)) is not raw:
                    yield start, end, masked
                return end + 1, raw
        if (masked := redact_string(self._masker, content, key, self._depth + 1)) is not content:
            if b"\\" in raw or b'"' in masked:
                masked = jsontext.dumps(masked.decode(errors="surrogatepass"))[1:-1]
            yield start, end, masked
        return end + 1, content

    def _between_strings(self, start: int, end: int) -> Iterator[Edit]:
        if _BETWEEN_STRINGS.fullmatch(self._text, start, end):
            for number in _NUMBER.finditer(self._text, start, end):
                yield from self._number(number, None)
        elif (masked := self._masker.text(raw := self._text[start:end])) is not raw:
            yield start, end, masked

    def _number(self, number: re.Match[bytes], key: SensitiveKey | None) -> Iterator[Edit]:
        if masked := self._masker.number(number[0], key):
            yield number.start(), number.end(), b'"%b"' % masked
