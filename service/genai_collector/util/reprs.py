"""Reads Python's `repr` of data and of plain objects, many times faster than `ast` and with no compiler."""

import json
import re
from operator import itemgetter
from typing import Any

from . import jsontext
from .jsontext import Unreadable

# The closing quote is optional so that a cut string is passed once, not once for each quote in it.
_STRING = re.compile(r"""('[^'\\]*+(?:\\.[^'\\]*+)*+'?|"[^"\\]*+(?:\\.[^"\\]*+)*+"?)""", re.DOTALL)
_WORDS = {"None": "null", "True": "true", "False": "false", "nan": "NaN", "inf": "Infinity"}
_WORD_PATTERNS = {python: re.compile(rf'{python}(?![\w"])') for python in _WORDS}
# An enum, bytes, and a type such as `AnyUrl('...')`.
_WRAPPED = re.compile(r"<[\w.]++: ('|-?\d++)>|\bb(')|(?<![\w.])[\w.]++\((')\)")
_OPAQUE = re.compile(r"<[^<>']*+>")
_SYNTAX = re.compile(
    r"(?=[\w.(),])(?:\b_*+(?P<field>[A-Za-z]\w*+)=|(?<![\w.])(?P<object>[\w.]++\((?=\s*+(?:\w++=|\))))|(?<![\w.])[\w.]*+\("
    r"|(?:,\s*+)?\))"
)
_CODE_POINT = re.compile(r"\\(?:x([0-9a-f]{2})|U(000[0-9a-f]{5}|0010[0-9a-f]{4}))")
# Neither a repr nor JSON has these unescaped, so they can stand for a string's end and an escaped backslash.
_END, _BACKSLASH = "\0", "\1"
_unquoted = itemgetter(slice(1, -1))


def loads(text: str) -> Any:
    """An object becomes its fields, an enum its value, and what does not show itself None. Raises `Unreadable`."""
    pieces = _STRING.split(text)
    between = "'".join(pieces[::2])
    if "(" in between or "<" in between or "b'" in between:
        between = _without_objects(between)
    for python, spelled in _WORDS.items():
        if python in between:
            between = _WORD_PATTERNS[python].sub(spelled, between)
    if between.count("'") != len(pieces) // 2 or _END in text or _BACKSLASH in text:
        raise Unreadable("not_json")
    pieces[::2] = between.split("'")
    if len(pieces) > 1:
        if not pieces[-1]:
            raise Unreadable("truncated")
        pieces[1::2] = _respelled(_END.join(map(_unquoted, pieces[1::2]))).split(_END)
    return jsontext.loads('"'.join(pieces))


def _respelled(content: str) -> str:
    """What stands between the quotes of Python's strings, as JSON has it."""
    if "\\" not in content:
        return content.replace('"', '\\"')
    content = content.replace("\\\\", _BACKSLASH).replace("\\'", "'").replace('\\"', '"').replace('"', '\\"')
    return _CODE_POINT.sub(_as_json, content).replace(_BACKSLASH, "\\\\")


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
    return json.dumps(chr(int(escape[1] or escape[2], 16)))[1:-1]
