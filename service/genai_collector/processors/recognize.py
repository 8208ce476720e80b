"""Tells GenAI spans and log records from the rest, whichever library wrote them."""

from ..caching import BoundedCache, size_of_strings
from ..otlp.item import Item

# How the attribute keys of GenAI libraries start.
NAMESPACES = (
    "gen_ai.", "llm.", "ai.", "openinference.", "input.value", "output.value", "retrieval.", "embedding.",
    "reranker.", "traceloop.", "gcp.vertex.agent.", "pydantic_ai.", "langfuse.", "langsmith.", "mlflow.",
    "request_data", "response_data", "all_messages_events", "tool_arguments", "tool_response",
)  # fmt: skip
# For `Batch.containing`. An item that holds none of them is not GenAI.
MARKERS = tuple(namespace.encode() for namespace in NAMESPACES)


def is_genai(item: Item) -> bool:
    return (
        _IN_NAMESPACE[item.keys]
        or item.message.name.startswith("gen_ai.")
        or ("event.name" in item and b"gen_ai." in item.encoded("event.name"))
        or any(map(is_genai, item.events))
    )


def _any_in_namespace(keys: tuple[str, ...]) -> bool:
    return any(key.startswith(NAMESPACES) for key in keys)


_IN_NAMESPACE = BoundedCache(_any_in_namespace, size_of_strings, 4 << 20)
