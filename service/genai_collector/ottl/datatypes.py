"""OTTL's values, and how the Go Collector compares, combines and prints them."""

import base64
import json
import math
import operator
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

import re2

from ..otlp.record import Record
from .errors import EvaluationError


class Time(int):
    """Nanoseconds since 1970."""


class Duration(int):
    """Nanoseconds."""


class Attributes(MutableMapping[str, Any]):
    """A record's attributes as a map. A value is read only when it is asked for."""

    def __init__(self, record: Record) -> None:
        self.record = record

    def __getitem__(self, key: str) -> Any:
        if key not in self.record:
            raise KeyError(key)
        return self.record.get(key)

    def __setitem__(self, key: str, value: Any) -> None:
        self.record.set(key, storable(value))

    def __delitem__(self, key: str) -> None:
        self.record.remove(key)

    def __contains__(self, key: object) -> bool:
        return key in self.record.keys

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self.record.keys))

    def __len__(self) -> int:
        return len(set(self.record.keys))


def remove(target: MutableMapping[str, Any], keys: list[str]) -> None:
    if type(target) is Attributes:
        target.record.remove(*keys)
        return
    for key in keys:
        del target[key]


def storable(value: Any) -> Any:
    """A copy that an attribute can hold."""
    if isinstance(value, Time | Duration):
        raise EvaluationError("a time or a duration cannot be stored; convert it to a number")
    if isinstance(value, Mapping):
        return {key: storable(member) for key, member in value.items()}
    return list(map(storable, value)) if type(value) is list else value


_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBERS = (int, float)


def equal(left: Any, right: Any) -> bool:
    if type(left) is type(right) or (type(left) in _NUMBERS and type(right) in _NUMBERS):
        return bool(left == right)
    return isinstance(left, Mapping) and isinstance(right, Mapping) and dict(left) == dict(right)


def comparison(symbol: str) -> Callable[[Any, Any], bool]:
    """Values of different types are unequal, and neither is the greater."""
    if symbol == "==":
        return equal
    if symbol == "!=":
        return lambda left, right: not equal(left, right)
    ordering = _ORDERINGS[symbol]

    def compare(left: Any, right: Any) -> bool:
        if left is None or right is None:
            return left is right and "=" in symbol
        is_alike = type(left) is type(right) or (type(left) in _NUMBERS and type(right) in _NUMBERS)
        return is_alike and not isinstance(left, list | Mapping) and bool(ordering(left, right))

    return compare


_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_TIME_RESULTS = {
    (Time, "-", Time): Duration,
    (Time, "+", Duration): Time,
    (Time, "-", Duration): Time,
    (Duration, "+", Time): Time,
    (Duration, "+", Duration): Duration,
    (Duration, "-", Duration): Duration,
}


def calculate(left: Any, symbol: str, right: Any) -> Any:
    if result := _TIME_RESULTS.get((type(left), symbol, type(right))):
        return result(_OPERATIONS[symbol](left, right))
    if type(left) not in _NUMBERS or type(right) not in _NUMBERS:
        raise EvaluationError(f"{symbol} needs two numbers, or times and durations")
    if symbol == "/" and not right:
        raise EvaluationError("division by zero")
    if type(left) is float or type(right) is float:
        return _OPERATIONS[symbol](left, right)
    whole = quotient(left, right) if symbol == "/" else _OPERATIONS[symbol](left, right)
    return wrapped(whole)


def quotient(dividend: int, divisor: int) -> int:
    """Rounded toward zero."""
    return abs(dividend) // abs(divisor) * (-1 if (dividend < 0) != (divisor < 0) else 1)


def wrapped(number: int) -> int:
    """As a signed integer of 64 bits."""
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def as_json(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{as_json(key)}:{as_json(member)}" for key, member in value.items()) + "}"
    if type(value) is list:
        return "[" + ",".join(map(as_json, value)) + "]"
    if type(value) is float and math.isfinite(value) and (not value or 1e-6 <= abs(value) < 1e21):
        return format(Decimal(repr(value)).normalize(), "f")
    if type(value) is float:
        return json.dumps(value).replace("e-0", "e-")
    return json.dumps(base64.b64encode(value).decode() if type(value) is bytes else value, ensure_ascii=False)


def as_text(value: Any) -> str | None:
    if value is None or type(value) is str:
        return value
    return value.hex() if type(value) is bytes else as_json(value)


def attribute_text(value: Any) -> str:
    """An attribute's value as the Go Collector's other components print it."""
    return base64.b64encode(value).decode() if type(value) is bytes else as_text(value) or ""


class Pattern:
    """An RE2 expression."""

    def __init__(self, expression: str) -> None:
        options = re2.Options()
        options.log_errors = False
        try:
            self.compiled = re2.compile(expression, options)
        except re2.error as error:
            reason = error.args[0].decode(errors="replace").partition(":")[0]
            raise EvaluationError(f"the regular expression is not valid RE2: {reason}") from None
        self.search = self.compiled.search
        # Keys repeat, and a search costs microseconds.
        self._matches = lru_cache(maxsize=1024)(lambda text: self.search(text) is not None)

    def named_groups(self, text: str) -> dict[str, str]:
        """Those of the first match, in their order. Empty if there is no match."""
        match = self.search(text)
        groups = sorted(self.compiled.groupindex.items(), key=lambda pair: pair[1])
        return {name: match.group(number) or "" for name, number in groups} if match else {}

    def matches(self, text: str) -> bool:
        return self._matches(text) if len(text) < 200 else self.search(text) is not None
