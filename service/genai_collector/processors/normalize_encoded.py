"""Normalizes a span without opening it, when its message attributes are all that may change.

That is the usual span. Anything else is left to `Normalize`, and a property test holds the two equal.
"""

from ..genai import names
from ..genai.jsontext import Unreadable
from ..genai.rewriter import Rewriter
from ..genai.rules import FLAT_MESSAGE
from ..otlp.splice import Openings, locate
from ..otlp.views_pb2 import SpanColumns
from .normalize_plan import Plans

_OPENINGS = {key: Openings(key) for key in names.MESSAGE_ATTRIBUTES}
_parse = SpanColumns.FromString


def may_offer_tools(encoded: bytes) -> bool:
    """Whether flat messages in these bytes could name the tools on offer."""
    return b"tools" in encoded or b"functions" in encoded


def normalize_encoded(span: bytes, plans: Plans, rewriter: Rewriter, fired: list[str]) -> bytes | None:
    """Return the new span, `span` itself if no rule applies, or None if it has to be opened."""
    view = _parse(span)
    columns = view.attributes
    keys, values = tuple(columns.keys[:]), columns.values[:]
    plan = plans[keys]
    if plan.dialects or plan.mappings or len(keys) != len(values) or view.event:
        return None
    try:
        for index, tag in plan.typed:
            if values[index][0] != tag[0]:
                return None
        pieces: list[bytes] = []
        copied = 0
        for index, key in plan.messages:
            openings = _OPENINGS[key]
            if not (place := locate(span, openings, values[index])):
                return None
            start, end, text = place
            if (rewritten := rewriter.text(key, text, fired)) is not text:
                pieces += (span[copied:start], openings[len(rewritten)], rewritten)
                copied = end
    except (Unreadable, IndexError):
        return None
    if FLAT_MESSAGE in fired and names.TOOL_DEFINITIONS not in plan.keys and may_offer_tools(span):
        return None
    return b"".join([*pieces, span[copied:]]) if pieces else span
