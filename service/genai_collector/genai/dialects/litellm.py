"""LiteLLM: tool calls left out of the output messages, and the usage and the raw call as Python reprs."""

from typing import Any

from ...util import reprs
from ...util.lockstep import Phases
from .. import names
from ..extraction import api_payloads
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import Keys
from ..vendors import content_blocks, providers, usage
from ..vendors.fields import objects
from .openllmetry import offer_indexed_tools, take_function_call

_USAGE = "metadata.usage_object"
# The raw span, a child, has a key `llm.<provider>.<field>` for each field of the request and of the response.
_CONVERSATION_FIELDS = ("messages", "contents", "input", "choices", "candidates")
_REQUEST_FIELDS = (
    "messages", "contents", "input", "system", "instructions", "system_instruction", "tools", "functions",
    "toolConfig",
)  # fmt: skip
_RESPONSE_FIELDS = (
    "id", "responseId", "model", "modelVersion", "choices", "candidates", "output", "role", "content",
    "stop_reason", "stopReason", "usage", "usageMetadata",
)  # fmt: skip


def _read(extraction: Extraction) -> Phases:
    if extraction.source.name == "raw_gen_ai_request" and (prefix := _raw_prefix(extraction.keys)):
        yield from _read_raw_call(extraction, prefix)
    if names.OUTPUT_MESSAGES in extraction.keys:
        _add_tool_calls(extraction)
    if _USAGE in extraction.keys and names.INPUT_TOKENS in extraction.keys:
        yield
        _read_usage(extraction)
    yield
    offer_indexed_tools(extraction, "gen_ai.tool")


def _read_usage(extraction: Extraction) -> None:
    """Only the parts of the counts. The block's cost may be LiteLLM's own, not the provider's."""
    block = _field(extraction, _USAGE)
    if type(block) is dict:
        counts = usage.token_counts(block).inclusive
        for target in sorted(
            counts.keys() - {names.INPUT_TOKENS, names.OUTPUT_TOKENS, names.REASONING_TOKENS}
        ):
            extraction.offer(target, counts[target])
        # Where the usage has Anthropic's form, LiteLLM estimates this from the text of the thinking.
        if "cache_creation_input_tokens" not in block:
            extraction.offer(names.REASONING_TOKENS, counts.get(names.REASONING_TOKENS))


def _raw_prefix(keys: Keys) -> str | None:
    for prefix in keys.groups_under("llm."):
        if keys.any_of(*(prefix + field for field in _CONVERSATION_FIELDS)):
            return prefix
    return None


def _read_raw_call(extraction: Extraction, prefix: str) -> Phases:
    def dump(fields: tuple[str, ...]) -> dict[str, Any]:
        return {
            name: _field(extraction, prefix + name) for name in fields if prefix + name in extraction.keys
        }

    extraction.offer(names.PROVIDER_NAME, providers.conventional(prefix.split(".")[1]))
    request = api_payloads.read_request(dump(_REQUEST_FIELDS))
    yield
    api_payloads.offer_request(extraction, request)
    yield
    response = api_payloads.read_response(dump(_RESPONSE_FIELDS))
    yield
    api_payloads.offer_response(extraction, response)
    # The parent span has the operation and the token counts. Repeating them would count the call twice.
    for target, number in usage.provider_cost_attributes(response.usage).items():
        if target != names.REASONING_TOKENS:
            extraction.offer(target, number)


def _field(extraction: Extraction, key: str) -> Any:
    value = extraction.get(key)
    if type(value) is str and value.startswith(("[{", "{'", "[]", "{}", "['")):
        return extraction.attempt(reprs.loads, value)
    return value


def _add_tool_calls(extraction: Extraction) -> None:
    indexed = extraction.keys.indexed("gen_ai.completion")
    calls = [call for entry in extraction.fill(indexed.entries) if (call := take_function_call(entry))]
    messages = extraction.value(names.OUTPUT_MESSAGES) if calls else None
    answers = [message for message in objects(messages) if type(message.get("parts")) is list]
    if not answers or any(
        part.get("type") == "tool_call" for each in answers for part in objects(each["parts"])
    ):
        return
    # Each choice writes over the keys of the one before it.
    caller = next(
        (each for each in reversed(answers) if each.get("finish_reason") == "tool_calls"), answers[0]
    )
    caller["parts"] = [part for part in caller["parts"] if part != {"type": "text", "content": ""}]
    caller["parts"] += [part for call in calls for part in content_blocks.tool_call({"function": call})]
    extraction.revise(
        names.OUTPUT_MESSAGES, messages, *(key for key in indexed.keys if ".function_call." in key)
    )


def _matches(keys: Keys) -> bool:
    return (
        keys.any_of(_USAGE, "gen_ai.completion.0.function_call.name", "gen_ai.tool.0.name")
        or _raw_prefix(keys) is not None
    )


DIALECT = Dialect(
    "litellm",
    ("gen_ai.", "llm."),
    _matches,
    read=_read,
    namespaces=("llm.", "metadata.usage_object", "hidden_params"),
    input_copies=(
        "llm.*.messages",
        "llm.*.contents",
        "llm.*.input",
        "llm.*.system",
        "llm.*.instructions",
        "llm.*.system_instruction",
    ),
    tool_copies=("gen_ai.tool.[0-9]*", "llm.*.tools", "llm.*.functions", "llm.*.toolConfig"),
)
