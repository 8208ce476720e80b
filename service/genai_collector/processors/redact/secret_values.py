"""Where a value in free text ends, and whether it is a literal or only stands for one."""

import re
from typing import NamedTuple

from .detector import Bounds

# A value is judged by this much of it, so that refusing one takes constant time.
_JUDGED = 200
# The closing quote is one that no letter follows, since an escaped quote looks the same here.
_QUOTED = re.compile(rb"""(?:[bruf@L]|[rb]{2})?(\"\"\"|["'`])([^\r\n]*?)\1(?![A-Za-z0-9])""")
_REST_OF_QUOTED = re.compile(rb"""[\w ]++(?=["'](?!\w))""")
# It ends at a space, at the next field, or at what closes the string or element that it is in.
_BARE = re.compile(
    rb"""(?:[^\s&;,"'`<]++|[&;,](?![\w.\[\]-]++=|(?<=;)\w++ \w++=|[\s"'&]|\Z)"""
    rb"""|["'`](?=\w)|<(?!/|br))*+"""
)
_IN_QUERY = re.compile(rb"""[^\s&#"'`<>]*+""")
_PLACEHOLDER = re.compile(
    rb"""\$(?:[{(].*|[A-Z][A-Z_]*+\d?|[a-z_:]++|\d) | %(?:[sr]|\(\w+\)s|\w+%) | \#?\{.*\}.*
      | \{\{.* | <[^>]*>? | \[[\w :]*\]? | \[REDACTED.*
      | [^A-Za-z0-9\x80-\xff]* | (?:\w+-)?[xX]{3,}[-xX]* | .{0,12}(?:\.\.\.|\*\*\*\*)
      | (?i:(?:your|insert|enter|replace)[-_ ][a-z_ -]* | none|null|nil|undefined|true|false|yes|no|on|off|n/a
            |redacted|hidden|masked|required|optional|string|str|bytes|boolean|number|integer|unknown|empty|default)""",
    re.VERBOSE | re.DOTALL,
)
# Words, names in code, and references to variables.
_WORDS = re.compile(rb"\$?[_/]*+(?:(?:[A-Z]?[a-z]{1,15}+|[A-Z]{1,15}+)(?:[_.\-/!]++|\Z))*+")
_RUN = re.compile(rb"[A-Za-z0-9]{8,}")
_CAMEL_CASE = re.compile(rb"(?:[A-Z]{0,5}[a-z]{2,}+)++[A-Z]{0,5}\d{0,2}")
_UUID = re.compile(rb"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


class Value(NamedTuple):
    start: int
    # All of it, or as much as is judged.
    text: bytes
    is_quoted: bool
    # What follows it.
    after: bytes
    reader: re.Pattern[bytes]

    def bounds(self, whole: bytes) -> Bounds:
        rest = self.reader.match(whole, self.start) if len(self.text) >= _JUDGED else None
        return self.start, rest.end() if rest else self.start + len(self.text)


def value_at(text: bytes, start: int, in_query: bool = False) -> Value | None:
    reader = _IN_QUERY if in_query else _BARE
    if not in_query and (quoted := _QUOTED.match(text, start, start + _JUDGED)):
        start, end = quoted.span(2)
        if quoted[2].count(quoted[1]) % 2 and (rest := _REST_OF_QUOTED.match(text, end + 1, end + _JUDGED)):
            end = rest.end()
        return Value(start, text[start:end], True, text[end + 1 : end + _JUDGED], reader)
    start += not in_query and text[start : start + 1] in (b'"', b"'", b"`")
    found = reader.match(text, start, start + _JUDGED)
    value = found[0] if found else b""
    if len(value) < _JUDGED:
        value = _without_punctuation(value)
    end = start + len(value)
    return Value(start, value, False, text[end : end + _JUDGED], reader) if value else None


def _without_punctuation(value: bytes) -> bytes:
    """That of the sentence, the Markdown or the brackets around it."""
    value = value.rstrip(b".,;:").removesuffix(b"**")
    for opening, closing in (b"()", b"[]", b"{}", b"()"):
        while value[-1:] == bytes([closing]) and value.count(closing) > value.count(opening):
            value = value[:-1]
    return value


def is_placeholder(value: bytes) -> bool:
    return _PLACEHOLDER.fullmatch(value[:_JUDGED]) is not None


def is_words(value: bytes) -> bool:
    return _WORDS.fullmatch(value) is not None


def looks_random(value: bytes) -> bool:
    """Whether it was generated, or made up as people make up passwords."""
    value = value[:_JUDGED]
    if b" " in value or b"://" in value:
        return False
    for run in _RUN.findall(value):
        if run.isdigit():
            is_random = len(run) >= 16
        elif run.isalpha():
            is_random = len(run) >= 16 and not (run.isupper() or _CAMEL_CASE.fullmatch(run))
        else:
            is_random = True
        if is_random:
            return True
    is_made_up = len(value) >= 8 and re.search(rb"\d", value) and re.search(rb"[A-Za-z\d][!@#$%&*^]", value)
    return bool(is_made_up or _UUID.fullmatch(value))
