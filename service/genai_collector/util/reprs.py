"""Reads Python's `repr` of data and of plain objects, many times faster than `ast` and with no compiler."""

import json
import re
from typing import Any

from . import jsontext
from .jsontext import Unreadable

# The closing quote is optional so that a cut string is passed once, not once for each quote in it.
_STRING = re.compile(r"""('[^'\\]*+(?:\\.[^'\\]*+)*+'?|"[^"\\]*+(?:\\.[^"\\]*+)*+"?)""", re.DOTALL)
_WORDS = [
    (re.compile(rf'{python}(?![\w"])'), spelled)
    for python, spelled in (
        ("None", "null"),
        ("True", "true"),
        ("False", "false"),
        ("nan", "NaN"),
        ("inf", "Infinity"),
    )
]
# An enum, bytes, and a type such as `AnyUrl('...')`.
_WRAPPED = re.compile(r"<[\w.]++: ('|-?\d++)>|\bb(')|(?<![\w.])[\w.]++\((')\)")
_OPAQUE = re.compile(r"<[^<>']*+>")
_SYNTAX = re.compile(
    r"(?=[\w.(),])(?:\b_*+(?P<field>[A-Za-z]\w*+)=|(?<![\w.])(?P<object>[\w.]++\((?=\s*+(?:\w++=|\))))|(?<![\w.])[\w.]*+\("
    r"|(?:,\s*+)?\))"
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|U(000[0-9a-f]{5}|0010[0-9a-f]{4})|(')|.)|(\")", re.DOTALL)


def loads(text: str) -> Any:
    """An object becomes its fields, an enum its value, and what does not show itself None. Raises `Unreadable`."""
    pieces = _STRING.split(text)
    between = "'".join(pieces[::2])
    if "(" in between or "<" in between or "b'" in between:
        between = _without_objects(between)
    for python, spelled in _WORDS:
        between = python.sub(spelled, between)
    if between.count("'") != len(pieces) // 2:
        raise Unreadable("not_json")
    pieces[::2] = between.split("'")
    if len(pieces) > 1 and not pieces[-1]:
        raise Unreadable("truncated")
    pieces[1::2] = [
        f'"{_ESCAPE.sub(_as_json, quoted[1:-1])}"'
        if "\\" in quoted
        else '"' + quoted[1:-1].replace('"', '\\"') + '"'
        for quoted in pieces[1::2]
    ]
    return jsontext.loads("".join(pieces))


def _without_objects(outline: str) -> str:
    """In `outline`, each string is one quote."""
    closers: list[str] = []

    def as_json(token: re.Match[str]) -> str:
        if token["field"]:
            return f'"{token["field"]}":'
        if token[0].endswith(")"):
            return closers.pop() if closers else ")"
        closers.append("}" if token["object"] else "]")
        return "{" if token["object"] else "["

    if "<" in outline or "b'" in outline or "(')" in outline:
        outline = _OPAQUE.sub("null", _WRAPPED.sub(r"\1\2\3", outline))
    return _SYNTAX.sub(as_json, outline)


def _as_json(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return json.dumps(chr(int(code, 16)))[1:-1]
    return "'" if escape[3] else '\\"' if escape[4] else escape[0]
