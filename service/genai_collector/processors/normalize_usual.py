"""Normalizes a span in a lean view, when its message attributes are all that may change.

That is the usual span. Anything else is left to `Normalize`, and a property test holds the two equal.
"""

from operator import attrgetter

from ..genai import names
from ..genai.jsontext import Unreadable
from ..genai.rewriter import Rewriter
from ..genai.rules import FLAT_MESSAGE
from ..otlp.views_pb2 import TextSpan
from .normalize_plan import Plans

_key = attrgetter("key")


def normalize_usual(span: TextSpan, plans: Plans, rewriter: Rewriter, fired: list[str]) -> bool:
    """Return whether that was all. If not, the span has to be opened, perhaps with some of it done."""
    attributes = span.attributes[:]
    plan = plans[tuple(map(_key, attributes))]
    if plan.dialects or plan.mappings or span.events:
        return False
    for index, _, field in plan.typed:
        if not attributes[index].value.HasField(field):
            return False
    try:
        for index, key in plan.messages:
            value = attributes[index].value
            if not (text := value.string_value):
                return False
            if (rewritten := rewriter.text(key, text, fired)) is not text:
                value.string_value = rewritten
    except Unreadable:
        return False
    return FLAT_MESSAGE not in fired or names.TOOL_DEFINITIONS in plan.keys
