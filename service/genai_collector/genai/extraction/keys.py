"""The attribute keys of a span. Emitters repeat them, so what is worked out from them is kept."""

import re
from collections import Counter
from typing import Any, NamedTuple

from .messages import parsed_or_text
from .source import Source

# A field's name -> the key that holds its value, or the entries of a nested list.
Layout = dict[str, Any]

_INDEX = re.compile(r"\.(0|[1-9][0-9]{0,30})\.")
# OpenInference names the kind of object again before each field.
_OWNER = re.compile(r"^(?:message|message_content|tool_call|tool)\.")


class Indexed(NamedTuple):
    """A list that an emitter spread over keys such as `gen_ai.prompt.0.tool_calls.1.name`."""

    entries: list[Layout]
    keys: tuple[str, ...]
    has_gaps: bool


class Keys:
    def __init__(self, keys: tuple[str, ...]) -> None:
        self.counts = Counter(keys)
        self._indexed: dict[str, Indexed] = {}

    def __contains__(self, key: str) -> bool:
        return key in self.counts

    def any_of(self, *keys: str) -> bool:
        return not self.counts.keys().isdisjoint(keys)

    def any_under(self, *prefixes: str) -> bool:
        return any(key.startswith(prefixes) for key in self.counts)

    def indexed(self, prefix: str) -> Indexed:
        """The list under `prefix`, in order. Indexes only sort, so a huge one costs nothing."""
        if prefix not in self._indexed:
            self._indexed[prefix] = self._parse(prefix)
        return self._indexed[prefix]

    def _parse(self, prefix: str) -> Indexed:
        entries: dict[int, Layout] = {}
        placed = []
        for key in self.counts:
            if key.startswith(prefix):
                pieces = _INDEX.split(key[len(prefix) :], maxsplit=2)
                if len(pieces) > 1 and not pieces[0] and _place(entries, pieces[1:], key):
                    placed.append(key)
        return Indexed(_in_order(entries), tuple(placed), len(entries) <= max(entries, default=-1))


def _place(entries: dict[int, Layout], path: list[str], key: str) -> bool:
    """File `key` under a path of indexes and names, unless another key has the place."""
    entry, name = entries.setdefault(int(path[0]), {}), _OWNER.sub("", path[1])
    if len(path) == 2:
        return entry.setdefault(name, key) is key
    nested = entry.setdefault(name, {})
    return type(nested) is dict and _place(nested, path[2:], key)


def _in_order(entries: dict[int, Layout]) -> list[Layout]:
    return [
        {name: held if type(held) is str else _in_order(held) for name, held in entries[index].items()}
        for index in sorted(entries)
    ]


def unflattened(source: Source, prefix: str) -> dict[str, Any]:
    """The object that an emitter spread over the keys that start with `prefix`."""
    whole: dict[str, Any] = {}
    for key in source.keys:
        if key.startswith(prefix):
            *path, last = key[len(prefix) :].split(".", 8)
            holder = whole
            for name in path:
                if type(holder.get(name)) is not dict:
                    holder[name] = {}
                holder = holder[name]
            if (value := source.get(key)) != "null":
                holder[last] = parsed_or_text(value) if last != "content" else value
    return whole
