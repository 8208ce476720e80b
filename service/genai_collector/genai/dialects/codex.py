"""Codex: the usage of a response, on the log record of its last stream event."""

from .. import names
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_INPUT = "input_token_count"


def _read(extraction: Extraction) -> None:
    if _INPUT in extraction.keys:
        extraction.offer(names.OPERATION_NAME, "chat")
        extraction.offer(names.REQUEST_MODEL, extraction.get("model"))
        extraction.offer(names.CONVERSATION_ID, extraction.get("conversation.id"))


DIALECT = Dialect(
    "codex",
    aliases={
        _INPUT: names.INPUT_TOKENS,
        "output_token_count": names.OUTPUT_TOKENS,
        "cached_token_count": names.CACHE_READ_TOKENS,
        "reasoning_token_count": names.REASONING_TOKENS,
    },
    read=_read,
    events=("codex.sse_event",),
    markers=("oken",),
)
