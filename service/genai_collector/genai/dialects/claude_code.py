"""Claude Code: a model and counts under bare keys, on a span or a log record."""

from .. import names
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_COUNTS = {
    "input_tokens": names.INPUT_TOKENS,
    "output_tokens": names.OUTPUT_TOKENS,
    "cache_read_tokens": names.CACHE_READ_TOKENS,
    "cache_creation_tokens": names.CACHE_CREATION_TOKENS,
}


def _read(extraction: Extraction) -> None:
    if "input_tokens" in extraction.keys or extraction.source.name.endswith(("api_error", "llm_request")):
        extraction.offer(names.OPERATION_NAME, "chat")
        extraction.offer(names.REQUEST_MODEL, extraction.get("model"))
        extraction.offer(names.PROVIDER_NAME, "anthropic" if "gen_ai.system" not in extraction.keys else None)
        extraction.offer(names.CONVERSATION_ID, extraction.get("session.id"))
        extraction.offer_service_tier(extraction.get("speed") if extraction.get("speed") == "fast" else None)
        if extraction.source.name.endswith("api_error"):
            extraction.offer("error.type", "_OTHER")


DIALECT = Dialect(
    "claude_code",
    aliases={**_COUNTS, "request_id": names.RESPONSE_ID},
    read=_read,
    scopes=("com.anthropic.claude_code",),
    markers=("oken",),
    log_markers=("api_error",),
    counts_cache_beside=lambda record: record.get("input_tokens") is not None,
)
