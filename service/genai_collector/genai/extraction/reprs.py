"""Reads Python's `repr` of JSON data, many times faster than `ast.literal_eval` and with no compiler."""

import json
import re
from typing import Any

from ...util import jsontext
from ...util.jsontext import Unreadable

# The closing quote is optional so that a cut string is passed once, not once for each quote in it.
_STRING = re.compile(r"""('[^'\\]*+(?:\\.[^'\\]*+)*+'?|"[^"\\]*+(?:\\.[^"\\]*+)*+"?)""", re.DOTALL)
_WORDS = (("None", "null"), ("True", "true"), ("False", "false"), ("nan", "NaN"), ("inf", "Infinity"))
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|U(000[0-9a-f]{5}|0010[0-9a-f]{4})|(')|.)|(\")", re.DOTALL)


def loads(text: str) -> Any:
    """Raises `Unreadable` if `text` was cut, or holds objects that JSON has no form for."""
    pieces = _STRING.split(text)
    between = "'".join(pieces[::2])
    for python, spelled in _WORDS:
        between = between.replace(python, spelled)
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


def _as_json(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return json.dumps(chr(int(code, 16)))[1:-1]
    return "'" if escape[3] else '\\"' if escape[4] else escape[0]
