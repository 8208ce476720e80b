"""The functions that start a statement. Their names and parameters are the Go Collector's."""

import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from typing import Any, Literal

from .arguments import Function, Glob, Target, as_map
from .datatypes import Pattern, remove, storable
from .errors import EvaluationError

_REFERENCE = re.compile(r"\$(?:\$|\{(\w+)\}|(\w+))", re.ASCII)


@contextmanager
def _edited_map(target: Target) -> Iterator[MutableMapping[str, Any]]:
    members = as_map(target.get())
    yield members
    target.set(members)


def _remove_if(target: Target, is_unwanted: Callable[[str], bool]) -> None:
    members = as_map(target.get())
    if unwanted := list(filter(is_unwanted, members)):
        remove(members, unwanted)
        target.set(members)


def set_to(target: Target, value: Any) -> None:
    target.set(value)


def delete_key(target: Target, key: str) -> None:
    members = as_map(target.get())
    if key in members:
        del members[key]
        target.set(members)


def delete_matching_keys(target: Target, pattern: Pattern) -> None:
    _remove_if(target, pattern.matches)


def keep_keys(target: Target, keys: list[str]) -> None:
    _remove_if(target, lambda key: key not in keys)


def keep_matching_keys(target: Target, pattern: Pattern) -> None:
    _remove_if(target, lambda key: not pattern.matches(key))


def limit(target: Target, limit: int, priority_keys: list[str]) -> None:
    members = as_map(target.get())
    others = [key for key in members if key not in priority_keys]
    surplus = set(others[max(limit - (len(members) - len(others)), 0) :])
    _remove_if(target, surplus.__contains__)


def truncate_all(target: Target, limit: int, utf8_safe: bool = True, truncation_marker: str = "") -> None:
    """A character is never cut in two, since OTLP's strings are UTF-8."""
    room = max(limit - len(truncation_marker.encode()), 0)
    with _edited_map(target) as members:
        for key, value in list(members.items()):
            if type(value) is str and len(encoded := value.encode()) > limit:
                members[key] = encoded[:room].decode(errors="ignore") + truncation_marker


def merge_maps(
    target: Target, source: Mapping[str, Any], strategy: Literal["insert", "update", "upsert"]
) -> None:
    with _edited_map(target) as members:
        for key, value in storable(source).items():
            if strategy == "upsert" or (key in members) == (strategy == "update"):
                members[key] = value


def append(target: Target, value: Any = None, values: list[Any] = []) -> None:  # noqa: B006
    if isinstance(held := target.get(), Mapping):
        raise EvaluationError("a map cannot be appended to")
    entries = held if type(held) is list else [] if held is None else [held]
    target.set([*entries, *([] if value is None else [value]), *values])


def flatten(target: Target, prefix: str = "", depth: int = 1 << 62) -> None:
    def leaves(key: str, value: Any, level: int) -> Iterator[tuple[str, Any]]:
        if level < depth and isinstance(value, dict | list):
            for name, member in value.items() if isinstance(value, dict) else enumerate(value):
                yield from leaves(f"{key}.{name}", member, level + 1)
        else:
            yield key, value

    start = f"{prefix}." if prefix else ""
    target.set(
        dict(leaf for key, value in as_map(target.get()).items() for leaf in leaves(start + key, value, 0))
    )


def _replacement(text: str, function: Function, replacement_format: str) -> str:
    if function is None:
        return text
    if type(result := function(text)) is not str:
        raise EvaluationError("the function must give a string")
    return replacement_format.replace("%s", result, 1)


def _expanded(template: str, match: Any) -> str:
    """`$1`, `${name}` and `$$`. A group that does not exist is empty."""

    def group(reference: re.Match[str]) -> str:
        if not (name := reference[1] or reference[2]):
            return "$"
        number = int(name) if name.isdigit() else match.re.groupindex.get(name, -1)
        return (match.group(number) or "") if 0 <= number <= match.re.groups else ""

    return _REFERENCE.sub(group, template)


def _substituted(
    text: str, pattern: Pattern, template: str, function: Function, replacement_format: str
) -> str:
    pieces, end = [], -1
    for match in pattern.compiled.finditer(text):
        start, stop = match.span()
        if stop > end:  # Go skips an empty match that touches the one before.
            pieces += [
                text[max(end, 0) : start],
                _replacement(_expanded(template, match), function, replacement_format),
            ]
            end = stop
    return "".join(pieces) + text[max(end, 0) :]


def _edit_string(target: Target, edit: Callable[[str], str]) -> None:
    if type(text := target.get()) is str and (edited := edit(text)) != text:
        target.set(edited)


def _edit_strings(target: Target, edit: Callable[[str], str]) -> None:
    with _edited_map(target) as members:
        for key, value in list(members.items()):
            if type(value) is str and (edited := edit(value)) != value:
                members[key] = edited


def replace_pattern(
    target: Target,
    regex_pattern: Pattern,
    replacement: str,
    function: Function = None,
    replacement_format: str = "%s",
) -> None:
    _edit_string(
        target, lambda text: _substituted(text, regex_pattern, replacement, function, replacement_format)
    )


def replace_all_patterns(
    target: Target,
    mode: Literal["key", "value"],
    regex_pattern: Pattern,
    replacement: str,
    function: Function = None,
    replacement_format: str = "%s",
) -> None:
    def edit(text: str) -> str:
        return _substituted(text, regex_pattern, replacement, function, replacement_format)

    if mode == "value":
        _edit_strings(target, edit)
    elif any(map(regex_pattern.matches, members := as_map(target.get()))):
        target.set({edit(key): value for key, value in members.items()})


def replace_match(
    target: Target, pattern: Glob, replacement: str, function: Function = None, replacement_format: str = "%s"
) -> None:
    new = _replacement(replacement, function, replacement_format)
    _edit_string(target, lambda text: new if pattern.matches(text) else text)


def replace_all_matches(
    target: Target, pattern: Glob, replacement: str, function: Function = None, replacement_format: str = "%s"
) -> None:
    new = _replacement(replacement, function, replacement_format)
    _edit_strings(target, lambda text: new if pattern.matches(text) else text)


_NAMED_AS_THEY_ARE: tuple[Callable[..., None], ...] = (
    append, delete_key, delete_matching_keys, flatten, keep_keys, keep_matching_keys, limit, merge_maps,
    replace_all_matches, replace_all_patterns, replace_match, replace_pattern, truncate_all,
)  # fmt: skip
EDITORS: dict[str, Callable[..., None]] = {"set": set_to} | {
    each.__name__: each for each in _NAMED_AS_THEY_ARE
}
