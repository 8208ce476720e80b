"""LlamaIndex's own tracing: a span event at the start and at the end of each model call."""

from .. import names
from ..extraction import api_payloads
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import unflattened

_START, _END = "LLMChatStartEvent", "LLMChatEndEvent"


def _read(extraction: Extraction) -> None:
    for event in extraction.source.events:
        if event.name == _START:
            request = {
                "model": event.get("model_dict.model_name") or event.get("model_dict.model"),
                "messages": extraction.json("messages", event),
                "tools": extraction.json("additional_kwargs.tools", event),
            }
            extraction.offer(names.OPERATION_NAME, "chat")
            extraction.offer_provider(
                str(event.get("model_dict.class_name") or "").lower().removesuffix("_llm")
            )
            api_payloads.offer_request(extraction, request)
        elif event.name == _END:
            api_payloads.offer_output(extraction, unflattened(event, "response."), with_usage=True)


DIALECT = Dialect(
    "llama_index",
    read=_read,
    events=(_START, _END),
    markers=("role",),
    namespaces=("llamaindex.",),
    input_copies=("messages",),
    tool_copies=("additional_kwargs.tools",),
)
