"""Langfuse's SDKs: `langfuse.observation.*`, with token counts in separate buckets."""

from .. import names
from ..extraction import observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_KIND = "langfuse.observation.type"
_OPERATIONS = {
    "generation": "chat",
    "embedding": "embeddings",
    "tool": "execute_tool",
    "agent": "invoke_agent",
    "retriever": "retrieval",
}


def _read(extraction: Extraction) -> None:
    operation = _OPERATIONS.get(str(extraction.get(_KIND)).lower())
    extraction.offer_usage(extraction.json("langfuse.observation.usage_details"))
    observations.offer(extraction, operation, "langfuse.observation.input", "langfuse.observation.output")
    extraction.offer(names.CONVERSATION_ID, extraction.get("session.id"))
    if operation in ("chat", "embeddings"):
        extraction.offer_provider(extraction.dump("langfuse.observation.metadata.ls_provider"))
        if extraction.get("langfuse.observation.level") == "ERROR":
            extraction.offer("error.type", "_OTHER")


DIALECT = Dialect(
    "langfuse",
    ("langfuse.observation.",),
    lambda keys: _KIND in keys,
    {"langfuse.observation.model.name": names.REQUEST_MODEL},
    _read,
    namespaces=("langfuse.",),
    input_copies=("langfuse.observation.input",),
)
