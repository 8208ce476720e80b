"""Tells GenAI spans and log records from the rest, whichever library wrote them."""

from ..util.caching import BoundedCache, size_of_strings
from .extraction.dialect_set import DIALECTS, markers_of
from .extraction.keys import Keys
from .extraction.source import Source

# How the attribute keys of GenAI libraries start.
NAMESPACES = tuple(namespace for dialect in DIALECTS for namespace in dialect.namespaces)
# A record that holds none of these is not GenAI.
MARKERS = markers_of([each for each in DIALECTS if each.prefixes], *NAMESPACES)


def is_genai(record: Source) -> bool:
    return (
        _HAS_GENAI_KEYS[record.keys] or record.name.startswith("gen_ai.") or any(map(is_genai, record.events))
    )


def _has_genai_keys(in_order: tuple[str, ...]) -> bool:
    keys = Keys(in_order)
    return keys.any_under(*NAMESPACES) or any(dialect.matches(keys) for dialect in DIALECTS)


_HAS_GENAI_KEYS = BoundedCache(_has_genai_keys, size_of_strings, 4 << 20)
