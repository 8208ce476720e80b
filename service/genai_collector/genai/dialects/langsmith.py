"""LangSmith: whole API bodies or LangChain's objects in `gen_ai.prompt` and `gen_ai.completion`."""

from .. import names
from ..extraction import observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_KIND = "langsmith.span.kind"
_OPERATIONS = {"llm": "chat", "tool": "execute_tool", "embedding": "embeddings", "retriever": "retrieval"}
_DETAILS = ("input_token_details", "output_token_details")


def _read(extraction: Extraction) -> None:
    operation = _OPERATIONS.get(str(extraction.get(_KIND)).lower())
    observations.offer(extraction, operation, "gen_ai.prompt", "gen_ai.completion")
    extraction.offer_usage({name: extraction.dump(f"gen_ai.usage.{name}") for name in _DETAILS})
    extraction.offer(names.CONVERSATION_ID, extraction.get("langsmith.metadata.thread_id"))


DIALECT = Dialect(
    "langsmith",
    (_KIND,),
    read=_read,
    namespaces=("langsmith.",),
    wraps_calls=lambda span: span.text(_KIND) not in (b"llm", b"embedding"),
)
