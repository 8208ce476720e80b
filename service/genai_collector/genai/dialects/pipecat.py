"""Pipecat: the standard facts, with the content under bare keys."""

from .. import names
from ..extraction.dialect import Dialect

DIALECT = Dialect(
    "pipecat",
    ("gen_ai.",),
    lambda keys: (
        keys.any_of("input", "output")
        and keys.any_of("stream", "metrics.ttfb")
        and names.REQUEST_MODEL in keys
    ),
    {
        "input": names.INPUT_MESSAGES,
        "output": names.OUTPUT_MESSAGES,
        "system": names.SYSTEM_INSTRUCTIONS,
        "tools": names.TOOL_DEFINITIONS,
    },
    scopes=("pipecat",),
)
