"""Genkit: `genkit:input` and `genkit:output`, on a span for each action."""

from .. import names
from ..extraction import observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_OPERATIONS = {
    "model": "chat",
    "embedder": "embeddings",
    "tool": "execute_tool",
    "flow": "invoke_workflow",
    "retriever": "retrieval",
}


def _read(extraction: Extraction) -> None:
    operation, name = (
        _OPERATIONS.get(str(extraction.get("genkit:metadata:subtype"))),
        extraction.get("genkit:name"),
    )
    if operation in ("chat", "embeddings") and type(name) is str:
        plugin, _, model = name.partition("/")
        extraction.offer(names.REQUEST_MODEL, model or name)
        extraction.offer_provider(plugin if model else None)
    observations.offer(extraction, operation, "genkit:input", "genkit:output", name)


DIALECT = Dialect(
    "genkit",
    ("genkit:",),
    read=_read,
    namespaces=("genkit:",),
    input_copies=("genkit:input",),
)
