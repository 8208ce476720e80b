"""Mends OTLP/JSON text that a strict parser refuses although its telemetry is sound."""

import codecs
import re
from typing import Any

import orjson

INVALID_TEXT = "invalid_text"
DEEP_VALUE = "deep_value"

_ESCAPE = re.compile(rb"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F][0-9a-fA-F]{2}))")
_TOKEN = re.compile(
    rb'("(?:arrayValue|kvlistValue|array_value|kvlist_value)"\s*:\s*)(?=\{)|"(?:[^"\\]++|\\.)*+"?|[\[\]{}]'
)
# In brackets: 100 levels of objects in an attribute, or 133 of arrays.
_MAX_DEPTH = 410


def loads(text: bytes, faults: set[str]) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return orjson.loads(repair_text(text, faults))


def repair_text(body: bytes, faults: set[str]) -> bytes:
    """Replace invalid UTF-8 and lone surrogate escapes with U+FFFD."""
    body = body.removeprefix(codecs.BOM_UTF8)
    mended = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], body)
    mended = mended.decode(errors="replace").encode()
    if mended != body:
        faults.add(INVALID_TEXT)
    return mended


def truncate_nesting(body: bytes, faults: set[str]) -> bytes:
    """Turn what lies too deep in an attribute into a string that holds its OTLP/JSON."""
    chunks: list[bytes] = []
    depth = copied = 0
    fold: re.Match[bytes] | None = None
    fold_depth = 0
    for token in _TOKEN.finditer(body):
        first = body[token.start()]
        if first in b"[{":
            depth += 1
        elif first in b"]}":
            depth -= 1
            if fold and depth == fold_depth:
                text = body[fold.start() : token.end()].decode(errors="replace")
                chunks += (body[copied : fold.start()], b'"stringValue":', orjson.dumps(f"{{{text}}}"))
                copied, fold = token.end(), None
                faults.add(DEEP_VALUE)
        elif token[1] and not fold and depth > _MAX_DEPTH:
            fold, fold_depth = token, depth
    return b"".join([*chunks, body[copied:]])
