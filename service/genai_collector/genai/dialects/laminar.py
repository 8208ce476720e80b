"""Laminar: `lmnr.span.input` and `lmnr.span.output`."""

from ..extraction import observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_KIND = "lmnr.span.type"
_OPERATIONS = {"LLM": "chat", "TOOL": "execute_tool"}


def _read(extraction: Extraction) -> None:
    observations.offer(
        extraction, _OPERATIONS.get(str(extraction.get(_KIND))), "lmnr.span.input", "lmnr.span.output"
    )


DIALECT = Dialect(
    "laminar",
    (_KIND,),
    read=_read,
    namespaces=("lmnr.",),
    input_copies=("lmnr.span.input",),
)
