"""The Vercel AI SDK's `ai.*` attributes: versions 4 to 6, and the legacy mode of 7."""

from typing import Any

from .. import names
from ..extraction import api_payloads
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..vendors import usage
from ..vendors.fields import dig, objects

_OPERATION_ID = "ai.operationId"
_METADATA = "ai.response.providerMetadata"
_ALIASES = {
    "ai.model.id": names.REQUEST_MODEL,
    "ai.response.model": names.RESPONSE_MODEL,
    "ai.response.id": names.RESPONSE_ID,
    "ai.response.finishReason": names.FINISH_REASONS,
    "ai.prompt.messages": names.INPUT_MESSAGES,
    "ai.prompt.tools": names.TOOL_DEFINITIONS,
    "ai.usage.inputTokens": names.INPUT_TOKENS,
    "ai.usage.promptTokens": names.INPUT_TOKENS,
    "ai.usage.outputTokens": names.OUTPUT_TOKENS,
    "ai.usage.completionTokens": names.OUTPUT_TOKENS,
    "ai.usage.inputTokenDetails.cacheReadTokens": names.CACHE_READ_TOKENS,
    "ai.usage.cachedInputTokens": names.CACHE_READ_TOKENS,
    "ai.usage.inputTokenDetails.cacheWriteTokens": names.CACHE_CREATION_TOKENS,
    "ai.usage.outputTokenDetails.reasoningTokens": names.REASONING_TOKENS,
    "ai.usage.reasoningTokens": names.REASONING_TOKENS,
    "ai.toolCall.name": names.TOOL_NAME,
    "ai.toolCall.id": names.TOOL_CALL_ID,
    "ai.toolCall.args": names.TOOL_CALL_ARGUMENTS,
    "ai.toolCall.result": names.TOOL_CALL_RESULT,
}
# By the last word of the operation id. The outer span of a call is an agent, as version 7 has it.
_OPERATIONS = {
    **dict.fromkeys(("doGenerate", "doStream"), "chat"),
    **dict.fromkeys(("generateText", "streamText", "generateObject", "streamObject"), "invoke_agent"),
    "doEmbed": "embeddings",
    "toolCall": "execute_tool",
}
_ANSWER = (
    ("ai.response.reasoning", "thinking"),
    ("ai.response.text", "text"),
    ("ai.response.object", "text"),
)


def _read(extraction: Extraction) -> None:
    operation_id = extraction.get(_OPERATION_ID) or extraction.source.name
    operation = _OPERATIONS.get(str(operation_id).rpartition(".")[2])
    extraction.offer(names.OPERATION_NAME, operation)
    extraction.offer_provider(_provider(extraction.get("ai.model.provider")))
    if operation == "invoke_agent":
        extraction.offer(names.AGENT_NAME, extraction.get("ai.telemetry.functionId"))
    elif operation == "embeddings":
        extraction.offer(names.INPUT_TOKENS, extraction.get("ai.usage.tokens"), "ai.usage.tokens")
    if "ai.prompt" in extraction.keys and extraction.wants(names.INPUT_MESSAGES):
        _read_prompt(extraction)
    if extraction.wants(names.OUTPUT_MESSAGES):
        _read_answer(extraction)
    if b'"usage' in (extraction.source.text(_METADATA) or b""):
        _read_raw_usage(extraction, is_one_call=operation == "chat")


def _provider(name: Any) -> str | None:
    """`openai.responses` names a provider and one of its APIs, but Google's two have a dot of their own."""
    return ".".join(name.split(".")[: 1 + name.startswith("google.")]) if isinstance(name, str) else None


def _read_prompt(extraction: Extraction) -> None:
    prompt = extraction.json("ai.prompt")
    if type(prompt) is dict:
        is_all_read = prompt.keys() - {"system"} in ({"prompt"}, {"messages"})
        api_payloads.offer_request(extraction, prompt, *(("ai.prompt",) if is_all_read else ()))


def _read_answer(extraction: Extraction) -> None:
    parts: list[Any] = []
    origins = []
    for key, kind in _ANSWER:
        if type(text := extraction.get(key)) is str:
            origins.append(key)
            if text:
                parts.append({"type": kind, "content": text})
    for key, kind in (("ai.response.files", "file"), ("ai.response.toolCalls", "tool-call")):
        entries = extraction.json(key) if key in extraction.keys else None
        if type(entries) is list and len(objects(entries)) == len(entries):
            origins.append(key)
            parts += [{"type": kind, **entry} for entry in entries]
    if parts:
        reason = extraction.get("ai.response.finishReason")
        message = {"role": "assistant", "parts": parts, "finish_reason": reason}
        extraction.offer(names.OUTPUT_MESSAGES, [message], *origins)


def _read_raw_usage(extraction: Extraction, is_one_call: bool) -> None:
    metadata = extraction.json(_METADATA)
    if type(block := dig(metadata, "anthropic", "usage")) is dict:
        # An outer span has the metadata of its last step, which may be only a share of its counts.
        of_last_step = [counts.get(names.INPUT_TOKENS) for counts in usage.token_counts(block)]
        if is_one_call or extraction.value(names.INPUT_TOKENS) in of_last_step:
            extraction.offer_usage(block)
    elif is_one_call and type(block := dig(metadata, "bedrock", "usage")) is dict:
        # The SDK gives Bedrock's input count as it came, unless it has the cache among its own counts.
        is_beside = "ai.usage.inputTokenDetails.cacheReadTokens" not in extraction.keys
        extraction.offer_usage(
            block | ({"inputTokens": extraction.value(names.INPUT_TOKENS)} if is_beside else {})
        )
    elif is_one_call and type(block := dig(metadata, "google", "usageMetadata")) is dict:
        extraction.offer_usage(block)
    elif is_one_call and type(block := dig(metadata, "openrouter", "usage")) is dict:
        upstream = dig(block, "costDetails", "upstreamInferenceCost")
        extraction.offer_usage(
            {"cost": block.get("cost"), "cost_details": {"upstream_inference_cost": upstream}}
        )


DIALECT = Dialect(
    "vercel",
    ("ai.",),
    lambda keys: keys.any_of(_OPERATION_ID, "ai.prompt", "ai.response.text", *_ALIASES),
    _ALIASES,
    _read,
    namespaces=("ai.",),
    wraps_calls=lambda span: b".do" not in called if (called := span.text(_OPERATION_ID)) else None,
    input_copies=("ai.prompt",),
)
