"""Finds base64 in text, however the text around it has escaped it."""

import binascii
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...util.search import find

_AS_X = re.sub(rb"[A-Za-z0-9+/_=\\\r\n-]", b"x", bytes(range(256)))
# Some JSON writers escape `/`, `+` or `=`, and some encoders break lines.
_ESCAPE = re.compile(rb"\\++(?:u00(2[bBfF]|3[dD])|(/)|[nr])")
_DATA_URL = re.compile(rb"data:([\w.+-]++\\*+/[\w.+-]++)?+(?:;[\w.=+-]++)*?;base64,\Z")
_NOT_X = re.compile(rb"[^x]")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_LONGEST_HEADER = 200


class Run(NamedTuple):
    # With the head of its data URL, if it has one.
    start: int
    end: int
    data: bytes
    # None unless it is a data URL.
    mime_type: str | None


def has_run(text: bytes, shortest: int) -> bool:
    return len(text) >= shortest and find(bytes(text).translate(_AS_X), b"x" * shortest) >= 0


def runs(text: bytes, shortest: int) -> Iterator[Run]:
    """The runs of base64 with at least this many characters."""
    outline, needle, end = text.translate(_AS_X), b"x" * shortest, 0
    while (start := find(outline, needle, end)) >= 0:
        other = _NOT_X.search(outline, start + shortest)
        end = other.start() if other else len(text)
        # A backslash at the end belongs to a quote.
        encoded = text[start:end].rstrip(b"\\")
        if (data := decode(encoded)) is not None:
            header = _DATA_URL.search(text, max(start - _LONGEST_HEADER, 0), start)
            mime_type = header and (header[1] or b"").replace(b"\\", b"").decode()
            yield Run(header.start() if header else start, start + len(encoded), data, mime_type)


def decode(encoded: bytes) -> bytes | None:
    if b"\\" in encoded:
        encoded = _ESCAPE.sub(
            lambda escape: bytes.fromhex(escape[1].decode()) if escape[1] else escape[2] or b"", encoded
        )
    plain = encoded.translate(_URL_SAFE, b"\r\n").rstrip(b"=")
    try:
        return binascii.a2b_base64(plain + b"=" * (-len(plain) % 4), strict_mode=True)
    except binascii.Error:
        return None
