"""LiteLLM: tool calls left out of the output messages, and the usage and the raw call as Python reprs."""

from typing import Any

from .. import blocks, names, usage
from ..fields import objects
from . import dumps, providers, reprs
from .keys import Keys
from .openllmetry import offer_indexed_tools, take_function_call
from .reading import Dialect, Reading

_USAGE = "metadata.usage_object"
# The raw span, a child, has a key `llm.<provider>.<field>` for each field of the request and of the response.
_CONVERSATION_FIELDS = (".messages", ".contents", ".input", ".choices", ".candidates")
_REQUEST_FIELDS = (
    "messages", "contents", "input", "system", "instructions", "system_instruction", "tools", "functions",
    "toolConfig",
)  # fmt: skip
_RESPONSE_FIELDS = (
    "id", "responseId", "model", "modelVersion", "choices", "candidates", "output", "role", "content",
    "stop_reason", "stopReason", "usage", "usageMetadata",
)  # fmt: skip


def _read(reading: Reading) -> None:
    if reading.source.name == "raw_gen_ai_request" and (prefix := _raw_prefix(reading.keys)):
        _read_raw_call(reading, prefix)
    if names.OUTPUT_MESSAGES in reading.keys:
        _add_tool_calls(reading)
    if _USAGE in reading.keys and names.INPUT_TOKENS in reading.keys:
        _read_usage(reading)
    offer_indexed_tools(reading, "gen_ai.tool")


def _read_usage(reading: Reading) -> None:
    """Only the parts of the counts. The block's cost may be LiteLLM's own, not the provider's."""
    block = _field(reading, _USAGE)
    if type(block) is dict:
        counts = usage.token_counts(block)
        for target in (names.CACHE_READ_TOKENS, names.CACHE_CREATION_TOKENS):
            reading.offer(target, counts.get(target))
        # Where the usage has Anthropic's form, LiteLLM estimates this from the text of the thinking.
        if "cache_creation_input_tokens" not in block:
            reading.offer(names.REASONING_TOKENS, counts.get(names.REASONING_TOKENS))


def _raw_prefix(keys: Keys) -> str | None:
    for key in keys.counts:
        if key.startswith("llm.") and key.endswith(_CONVERSATION_FIELDS) and key.count(".") == 2:
            return key[: key.rindex(".") + 1]
    return None


def _read_raw_call(reading: Reading, prefix: str) -> None:
    def dump(fields: tuple[str, ...]) -> dict[str, Any]:
        return {name: _field(reading, prefix + name) for name in fields if prefix + name in reading.keys}

    reading.offer(names.PROVIDER_NAME, providers.conventional(prefix.split(".")[1]))
    dumps.offer_request(reading, dump(_REQUEST_FIELDS))
    response = dumps.read_response(dump(_RESPONSE_FIELDS))
    dumps.offer_response(reading, response)
    # The parent span has the operation and the token counts. Repeating them would count the call twice.
    for target, number in usage.provider_cost_attributes(response.usage).items():
        if target != names.REASONING_TOKENS:
            reading.offer(target, number)


def _field(reading: Reading, key: str) -> Any:
    value = reading.get(key)
    if type(value) is str and value.startswith(("[{", "{'", "[]", "{}", "['")):
        return reading.attempt(reprs.loads, value)
    return value


def _add_tool_calls(reading: Reading) -> None:
    indexed = reading.keys.indexed("gen_ai.completion")
    calls = [call for entry in reading.fill(indexed.entries) if (call := take_function_call(entry))]
    messages = reading.value(names.OUTPUT_MESSAGES) if calls else None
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
    caller["parts"] += [part for call in calls for part in blocks.tool_call({"function": call})]
    reading.revise(
        names.OUTPUT_MESSAGES, messages, *(key for key in indexed.keys if ".function_call." in key)
    )


def _matches(keys: Keys) -> bool:
    return (
        keys.any_of(_USAGE, "gen_ai.completion.0.function_call.name", "gen_ai.tool.0.name")
        or _raw_prefix(keys) is not None
    )


DIALECT = Dialect("litellm", _matches, read=_read)
