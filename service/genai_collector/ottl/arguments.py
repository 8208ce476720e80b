"""The types of a function's parameters. Each annotation says how the compiler checks or converts its argument."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from .datatypes import Duration, Pattern, Time, as_text
from .errors import EvaluationError


class Target(NamedTuple):
    """A path, bound to the item that the statement is run on."""

    get: Callable[[], Any]
    set: Callable[[Any], None]


# Any value, as text. Nil stays nil.
Text = Annotated[str | None, as_text]
# The name of a converter of one string.
Function = Annotated[Callable[[str], Any] | None, "function"]

_NOUNS = {
    str: "a string",
    int: "an integer",
    bool: "a boolean",
    list: "a list",
    Time: "a time",
    Duration: "a duration",
}
_pattern = lru_cache(maxsize=256)(Pattern)


@lru_cache(maxsize=256)
def _glob(glob: str) -> Pattern:
    pieces = re.findall(r"\\.|\[!?[^\]]+\]|\{[^{}]*\}|.", glob, re.DOTALL)
    return Pattern("(?s)^" + "".join(map(_glob_piece, pieces)) + "$")


def _glob_piece(piece: str) -> str:
    if len(piece) > 2 and piece[0] == "[":
        return piece.replace("[!", "[^", 1)
    if len(piece) > 1 and piece[0] == "{":
        return f"(?:{'|'.join(''.join(map(_glob_piece, each)) for each in piece[1:-1].split(','))})"
    return {"*": ".*", "?": "."}.get(piece) or "\\x{%x}" % ord(piece[-1])  # noqa: UP031


def _expecting(kind: type) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        if type(value) is not kind:
            raise EvaluationError(f"expected {_NOUNS[kind]}")
        return value

    return checked


_string = _expecting(str)
Glob = Annotated[Pattern, lambda value: _glob(_string(value))]


def as_map(value: Any) -> Any:
    if not isinstance(value, Mapping):
        raise EvaluationError("expected a map")
    return value


def converter_for(hint: Any) -> Callable[[Any], Any] | None:
    """None if any value will do."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        convert: Callable[[Any], Any] = arguments[1]
        return convert
    if origin is Literal:

        def chosen(value: Any) -> Any:
            if value not in arguments:
                raise EvaluationError(f"expected one of {', '.join(arguments)}")
            return value

        return chosen
    if origin is list:
        as_list, entry = _expecting(list), converter_for(arguments[0])
        return (lambda value: list(map(entry, as_list(value)))) if entry else as_list
    if origin is Mapping:
        return as_map
    if hint is Pattern:
        return lambda value: _pattern(_string(value))
    return None if hint is Any else _expecting(hint)
