"""The attribute keys of a span. Emitters repeat them, so what is worked out from them is kept."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import accumulate, chain, compress, groupby
from typing import Any

from ...util.caching import BoundedCache, size_of_strings
from .messages import parsed_or_text
from .source import Source

# A field's name -> the key that holds its value, or the entries of a nested list.
type Layout = dict[str, Any]

_INDEX = re.compile(r"\.(0|[1-9][0-9]{0,30})\.")
# OpenInference names the kind of object again before each field.
_OWNER = re.compile(r"^(?:message|message_content|tool_call|tool)\.")


class Indexed:
    """A list that an emitter spread over keys such as `gen_ai.prompt.0.tool_calls.1.name`.

    A history has new keys on every call, and is often read from elsewhere. So its entries are laid out on demand.
    """

    def __init__(self, prefix: str, keys: list[str]) -> None:
        """`keys` are all those under the prefix, in the emitter's order."""
        self._prefix, self._keys, self._index_of = prefix, keys, _index_finder(prefix)
        self._indexes = list(map(self._index_of, keys))
        distinct = set(self._indexes) - {-1}
        self.count, self._lowest = len(distinct), min(distinct, default=0)
        self.has_gaps = self.count <= max(distinct, default=-1)

    @cached_property
    def first(self) -> Layout:
        """The first entry, if there is one."""
        return _ENTRIES[self._prefix, *compress(self._keys, map(self._lowest.__eq__, self._indexes))][0]

    @cached_property
    def _laid_out(self) -> list[tuple[Layout, list[str]]]:
        groups = groupby(sorted(self._keys, key=self._index_of), self._index_of)
        return [_ENTRIES[self._prefix, *keys] for index, keys in groups if index >= 0]

    @cached_property
    def entries(self) -> list[Layout]:
        return [entry for entry, _ in self._laid_out]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Entry by entry."""
        return tuple(chain.from_iterable([placed for _, placed in self._laid_out]))

    @cached_property
    def ends(self) -> list[int]:
        """For each entry, how many of `keys` belong to it and to those before it."""
        return list(accumulate([len(placed) for _, placed in self._laid_out]))


class Keys(dict[str, int]):
    """In order, each key and how often it occurs."""

    def __init__(self, keys: tuple[str, ...]) -> None:
        super().__init__(Counter(keys))
        self._sorted = sorted(self)
        self._indexed: dict[str, Indexed] = {}

    def any_of(self, *keys: str) -> bool:
        return not self.keys().isdisjoint(keys)

    def any_under(self, *prefixes: str) -> bool:
        keys = self._sorted
        for prefix in prefixes:
            if (place := bisect_left(keys, prefix)) < len(keys) and keys[place].startswith(prefix):
                return True
        return False

    def groups_under(self, prefix: str) -> Iterator[str]:
        """Each longer prefix, up to the next dot, that a key has."""
        keys, place = self._sorted, bisect_left(self._sorted, prefix)
        while place < len(keys) and keys[place].startswith(prefix):
            if end := keys[place].find(".", len(prefix)) + 1:
                yield keys[place][:end]
                place = bisect_left(keys, keys[place][: end - 1] + "/", place)  # The character after the dot.
            else:
                place += 1

    def indexed(self, prefix: str) -> Indexed:
        """The list under `prefix`, in order. Indexes only sort, so a huge one costs nothing."""
        if prefix not in self._indexed:
            self._indexed[prefix] = self._parse(prefix)
        return self._indexed[prefix]

    def _parse(self, prefix: str) -> Indexed:
        # A slash is the character after the dot.
        under = self._sorted[
            bisect_left(self._sorted, f"{prefix}.") : bisect_left(self._sorted, f"{prefix}/")
        ]
        return Indexed(prefix, list(filter(set(under).__contains__, self))) if under else _NO_ENTRIES


@cache
def _index_finder(prefix: str) -> Callable[[str], int]:
    """It gives -1 for a key that is not of the list."""

    def index_of(key: str) -> int:
        return int(found[1]) if key.startswith(prefix) and (found := _INDEX.match(key, len(prefix))) else -1

    return BoundedCache(index_of, len, 2 << 20).__getitem__


_NO_ENTRIES = Indexed("", [])


def _entry(prefix_and_keys: tuple[str, ...]) -> tuple[Layout, list[str]]:
    """One entry's layout, and the keys that have a place in it."""
    prefix, *keys = prefix_and_keys
    entries: dict[int, Layout] = {}
    placed = [key for key in keys if _place(entries, _INDEX.split(key[len(prefix) :], maxsplit=2)[1:], key)]
    return _in_order(entries)[0], placed


# The same message has the same keys on every call of its trace.
_ENTRIES = BoundedCache(_entry, lambda keys: 3 * size_of_strings(keys), 4 << 20)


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
