"""Turns the tree of a statement or a condition into a Python callable, once. No text is ever run as Python."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, get_type_hints

from . import paths
from .arguments import Function, Target, converter_for
from .converters import CONVERTERS
from .datatypes import Attributes, calculate, comparison, storable, wrapped
from .errors import FAILURES, EvaluationError, InvalidStatement
from .grammar import Node
from .paths import Field, Item

Getter = Callable[[Item], Any]

_ESCAPE = re.compile(
    rb"\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))", re.DOTALL
)
_ESCAPED = dict(zip(b'abfnrtv\\"', b'\a\b\f\n\r\t\v\\"', strict=True))
_ONLY_TEXT = re.compile(r"(?:\^|\.\*)?([\w /:=-]+)(?:\$|\.\*)?")
_KEYWORDS = {"true": True, "false": False, "nil": None}
# Contexts whose data is all in the bytes of one span, log record or metric.
_IN_RECORD = ("span", "spanevent", "log", "metric", "datapoint")
_TEXT_FIELDS = ("name", "event_name", "body", "severity_text", "status.message", "attributes")
_VARIES: Any = object()


class Expression(NamedTuple):
    get: Getter
    constant: Any = _VARIES
    set: Callable[[Item, Any], None] | None = None
    # A record's bytes hold one of these whenever the value is not nil, or the condition is true. Empty if unknown.
    markers: tuple[str, ...] = ()
    # Whether a string that it gives stands as it is in the record's bytes.
    is_verbatim: bool = False
    is_name: bool = False


def _constant(value: Any) -> Expression:
    return Expression(lambda _: value, value)


def _invalid(node: Any, problem: str) -> InvalidStatement:
    return InvalidStatement(problem, getattr(getattr(node, "meta", node), "start_pos", None))


def contexts_named_in(tree: Node) -> set[str]:
    firsts = {str(path.children[0]) for path in tree.find_data("path")}
    named = {paths.OTHER_NAMES.get(first, first) for first in firsts}
    calls_is_root = any(call.children[0] == "IsRootSpan" for call in tree.find_data("call"))
    return named & paths.CONTEXTS.keys() | ({"span"} if calls_is_root else set())


class Compiler:
    def __init__(self, context: str, editors: Mapping[str, Callable[..., None]] = {}) -> None:
        self._context = context
        self._editors = editors

    def condition(self, tree: Node) -> Expression:
        return self._boolean(tree.children[0])

    def statement(self, tree: Any) -> Expression:
        """It gives True if its condition held, and so its editor ran."""
        name, arguments, where = tree.children
        if name not in self._editors:
            raise _invalid(name, f"the editor {name} is not supported here")
        edit, given = self._call(name, self._editors[name], arguments)
        condition = self._boolean(where) if where else _constant(True)
        holds = condition.get

        def run(item: Item) -> bool:
            if not holds(item):
                return False
            edit(item)
            return True

        markers = condition.markers
        if not markers and name == "delete_key" and given[0].is_verbatim and type(given[1].constant) is str:
            markers = (given[1].constant,) if given[1].constant else ()
        if not markers and name in ("replace_pattern", "replace_match"):
            markers = given[0].markers
        return Expression(run, markers=markers)

    def _boolean(self, node: Any) -> Expression:
        if node.data in ("any_of", "all_of"):
            return self._joined(node)
        if node.data == "negated":
            inner = self._boolean(node.children[0]).get
            return Expression(lambda item: not inner(item))
        if node.data == "compare":
            return self._comparison(*node.children)
        if node.data not in ("true", "false", "call"):
            raise _invalid(node, "expected a comparison, or a converter that gives a boolean")
        value = self._value(node)

        def checked(item: Item) -> bool:
            if type(result := value.get(item)) is not bool:
                raise EvaluationError("a condition must give a boolean")
            return result

        return Expression(checked, markers=value.markers)

    def _joined(self, node: Any) -> Expression:
        terms = list(map(self._boolean, node.children))
        getters, known = [term.get for term in terms], [term.markers for term in terms]
        if node.data == "all_of":
            return Expression(
                lambda item: all(get(item) for get in getters), markers=next(filter(None, known), ())
            )
        return Expression(
            lambda item: any(get(item) for get in getters), markers=sum(known, ()) if all(known) else ()
        )

    def _comparison(self, left_node: Any, symbol: str, right_node: Any) -> Expression:
        left, right, compare = self._value(left_node), self._value(right_node), comparison(symbol)
        path, literal = (right, left.constant) if right.constant is _VARIES else (left, right.constant)
        markers: tuple[str, ...] = ()
        if symbol == "==" and path.is_verbatim and type(literal) is str and literal:
            markers = (literal,)
        elif literal is not _VARIES and (symbol == "!=") == (literal is None):
            markers = path.markers
        get_left, get_right = left.get, right.get
        return Expression(lambda item: compare(get_left(item), get_right(item)), markers=markers)

    def _value(self, node: Any) -> Expression:
        kind, children = node.data, node.children
        if kind in _KEYWORDS:
            return _constant(_KEYWORDS[kind])
        if kind in ("string", "integer", "float", "bytes", "symbol"):
            return _constant(_literal(kind, children[0]))
        if kind == "path":
            return self._path(node)
        if kind == "call":
            return self._converter(*children)
        if kind == "list":
            entries = list(map(self._value, children))
            if all(isinstance(entry.constant, str | int | float) for entry in entries):
                constant = [entry.constant for entry in entries]
                return Expression(lambda _: constant.copy(), constant)
            return Expression(lambda item: [entry.get(item) for entry in entries])
        if kind == "map":
            members = {
                _literal("string", each.children[0]): self._value(each.children[1]).get for each in children
            }
            return Expression(lambda item: {key: get(item) for key, get in members.items()})
        if kind in ("arithmetic", "sign"):
            left = self._value(children[0]) if kind == "arithmetic" else _constant(0)
            symbol, right = str(children[-2]), self._value(children[-1])
            if kind == "sign" and type(right.constant) in (int, float):
                return _constant(calculate(0, symbol, right.constant))
            return Expression(lambda item: calculate(left.get(item), symbol, right.get(item)))
        raise _invalid(node, "expected a value, and not a condition")

    def _path(self, node: Any) -> Expression:
        *names, key_nodes = node.children
        keys = list(map(self._value, key_nodes.children))
        whole, first = ".".join(names), paths.OTHER_NAMES.get(names[0], str(names[0]))
        context, name = (
            (first, ".".join(names[1:])) if first in paths.CONTEXTS and names[1:] else (self._context, whole)
        )
        if context not in paths.CONTEXTS[self._context]:
            raise _invalid(node, f"{whole} cannot be used in the {self._context} context")
        of_item = paths.OF_THE_REQUEST.get(whole) or {
            "cache": paths.CACHE,
            "schema_url": paths.SCHEMA_URLS.get(context),
        }.get(name)
        fields = paths.FIELDS[context]
        field = of_item or (fields.get(f"{name}[]") if keys else None) or fields.get(name)
        if field is None:
            raise _invalid(node, f"the path {whole} is not supported in the {context} context")
        if keys and not field.takes_keys:
            raise _invalid(node, f"{whole} takes no index")
        holder = (lambda item: item) if of_item else paths.RECORD_OF[context]
        path = _indexed(field, holder, keys)
        if context not in _IN_RECORD or name not in _TEXT_FIELDS:
            return path
        key = keys[0].constant if keys else None
        return path._replace(
            markers=(key,) if type(key) is str and key else (), is_verbatim=True, is_name=name == "name"
        )

    def _converter(self, name: Any, arguments: Node, key_nodes: Node) -> Expression:
        if name not in CONVERTERS or (name == "IsRootSpan" and self._context != "span"):
            raise _invalid(name, f"the converter {name} is not supported here")
        call, given = self._call(name, CONVERTERS[name], arguments)
        if name == "Coalesce":
            call = self._first_not_nil(arguments) or call
        if keys := [self._value(key).get for key in key_nodes.children]:
            return Expression(lambda item: paths.look_up(call(item), [key(item) for key in keys]))
        if name != "IsMatch":
            return Expression(call)
        # A name is always a string, so a plain text that it matches is in its bytes.
        text = _ONLY_TEXT.fullmatch(given[1].constant) if type(given[1].constant) is str else None
        return Expression(call, markers=(text[1],) if text and given[0].is_name else given[0].markers)

    def _first_not_nil(self, arguments: Any) -> Getter | None:
        """Of a list that is written out, the entries after that one are not evaluated."""
        if (entries := arguments.children[0].children[1]).data != "list":
            return None
        getters = [self._value(entry).get for entry in entries.children]
        return lambda item: next((value for get in getters if (value := get(item)) is not None), None)

    def _call(
        self, name: Any, function: Callable[..., Any], arguments: Any
    ) -> tuple[Getter, list[Expression]]:
        """What runs the function, and its arguments in the order of its parameters."""
        hints, signature = get_type_hints(function, include_extras=True), inspect.signature(function)
        if hints.get("item") is Item and not arguments.children:
            return function, []
        named = {
            each.children[0].rstrip("=").strip(): each.children[1]
            for each in arguments.children
            if each.children[0]
        }
        try:
            bound = signature.bind(
                *(each.children[1] for each in arguments.children if not each.children[0]), **named
            )
        except TypeError as error:
            raise _invalid(name, f"{name}: {error}") from None
        given, getters = [], []
        for parameter in signature.parameters.values():
            node = bound.arguments.get(parameter.name)
            value, getter = (
                self._argument(node, hints[parameter.name]) if node else (_constant(parameter.default), None)
            )
            given.append(value)
            getters.append(getter or value.get)
        return lambda item: function(*[get(item) for get in getters]), given

    def _argument(self, node: Any, hint: Any) -> tuple[Expression, Getter | None]:
        if hint is Item:
            raise _invalid(node, "expected no argument")
        if hint == Function:
            if node.data != "symbol" or node.children[0] not in CONVERTERS:
                raise _invalid(node, "expected the name of a converter, such as SHA256")
            return _constant(CONVERTERS[node.children[0]]), None
        value = self._value(node)
        if hint is Target:
            if not (write := value.set):
                raise _invalid(node, "expected a path that can be set")
            return value, lambda item: Target(partial(value.get, item), partial(write, item))
        if not (convert := converter_for(hint)):
            return value, None
        if value.constant is _VARIES:
            return value, lambda item: convert(value.get(item))
        try:
            return value, _constant(convert(value.constant)).get
        except FAILURES as error:
            raise _invalid(node, str(error)) from None


def _indexed(field: Field, holder: Callable[[Item], Any], keys: list[Expression]) -> Expression:
    read, write = field.get, field.set
    if not keys:
        return Expression(
            lambda item: read(holder(item)), set=write and (lambda item, value: write(holder(item), value))
        )
    if read is Attributes and len(keys) == 1 and type(key := keys[0].constant) is str:
        return Expression(
            lambda item: holder(item).get(key), set=lambda item, value: holder(item).set(key, storable(value))
        )

    def set_to(item: Item, value: Any) -> None:
        assert write
        write(
            holder(item),
            paths.stored_in(read(holder(item)), [key.get(item) for key in keys], storable(value)),
        )

    return Expression(
        lambda item: paths.look_up(read(holder(item)), [key.get(item) for key in keys]),
        set=set_to if write else None,
    )


def _literal(kind: str, token: Any) -> Any:
    if kind == "symbol" and token not in paths.ENUMS:
        raise _invalid(token, f"the enum {token} is not known")
    if kind == "integer" and (len(token) > 19 or wrapped(int(token)) != int(token)):
        raise _invalid(token, "the integer is too large")
    readers: dict[str, Callable[[str], Any]] = {
        "symbol": paths.ENUMS.__getitem__,
        "integer": int,
        "float": float,
        "bytes": lambda text: bytes.fromhex(text[2:]),
        "string": lambda text: _ESCAPE.sub(_unescaped, text[1:-1].encode()).decode(),
    }
    try:
        return readers[kind](str(token))
    except FAILURES:
        problem = (
            "an escape is not valid; write \\\\ for a backslash" if kind == "string" else "a digit is missing"
        )
        raise _invalid(token, problem) from None


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape[5]:
        return bytes([_ESCAPED[escape[5][0]]])
    if escape[1] or escape[2]:
        return bytes([int(escape[1], 16) if escape[1] else int(escape[2], 8)])
    return chr(int(escape[3] or escape[4], 16)).encode()
