"""Pydantic AI: the conversation on an agent's span, and the keys of its earlier formats."""

import re

from .. import names
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import Keys
from ..vendors.fields import dig, objects
from .logfire import offer_event_list

_ALL_MESSAGES = "pydantic_ai.all_messages"
_ALL_EVENTS = "all_messages_events"
_PARAMETERS = "model_request_parameters"
_ALIASES = {
    "tool_arguments": names.TOOL_CALL_ARGUMENTS,
    "tool_response": names.TOOL_CALL_RESULT,
    "agent_name": names.AGENT_NAME,
    "model_name": names.REQUEST_MODEL,
}
_NO_RESULT = re.compile(rb'"tool_call_response"(?:, ?"(?:id|name|builtin)": ?(?:"[^"]*+"|true))*+\}')


def _read(extraction: Extraction) -> None:
    if extraction.keys.any_of(_ALL_MESSAGES, _ALL_EVENTS):
        extraction.offer(names.OPERATION_NAME, "invoke_agent")
        _read_run(extraction)
    elif extraction.keys.any_of("tool_arguments", "tool_response"):
        extraction.offer(names.OPERATION_NAME, "execute_tool")
    if _PARAMETERS in extraction.keys and extraction.lacks(names.TOOL_DEFINITIONS):
        _read_tools(extraction)
    if _NO_RESULT.search(extraction.source.text(names.INPUT_MESSAGES) or b""):
        messages = extraction.value(names.INPUT_MESSAGES)
        if _add_null_results(messages):
            extraction.revise(names.INPUT_MESSAGES, messages)


def _read_run(extraction: Extraction) -> None:
    if _ALL_EVENTS in extraction.keys:
        offer_event_list(extraction, _ALL_EVENTS)
    elif extraction.wants(names.INPUT_MESSAGES) and type(messages := extraction.json(_ALL_MESSAGES)) is list:
        _add_null_results(messages)
        if messages and dig(messages[-1], "role") == "assistant":
            extraction.offer_output([messages.pop()], _ALL_MESSAGES)
        extraction.offer(names.INPUT_MESSAGES, messages or None, _ALL_MESSAGES)
    if type(result := extraction.get("final_result")) is str:
        extraction.offer(names.OUTPUT_MESSAGES, [{"role": "assistant", "content": result}], "final_result")


def _read_tools(extraction: Extraction) -> None:
    parameters = extraction.json(_PARAMETERS)
    tools = objects(dig(parameters, "function_tools")) + objects(dig(parameters, "output_tools"))
    kept = ("name", "description", "parameters_json_schema")
    extraction.offer(names.TOOL_DEFINITIONS, [{key: tool.get(key) for key in kept} for tool in tools])


def _add_null_results(messages: object) -> bool:
    """A tool that returned None leaves no key, and readers reject that. Returns whether there was one."""
    parts = [part for message in objects(messages) for part in objects(message.get("parts"))]
    # With content capture off, no part has any, and the results are unknown rather than null.
    if not any("content" in part for part in parts):
        return False
    responses = [part for part in parts if part.get("type") == "tool_call_response"]
    empty = [part for part in responses if "result" not in part and "response" not in part]
    for part in empty:
        part["response"] = None
    return bool(empty)


def _matches(keys: Keys) -> bool:
    return (
        keys.any_of(_PARAMETERS, _ALL_EVENTS)
        or keys.any_under("pydantic_ai.", "gen_ai.usage.details.")
        or (names.TOOL_NAME in keys and keys.any_of("tool_arguments", "tool_response"))
    )


DIALECT = Dialect(
    "pydantic_ai",
    ("gen_ai.", "pydantic_ai.", _ALL_EVENTS),
    _matches,
    _ALIASES,
    _read,
    namespaces=("pydantic_ai.", _ALL_EVENTS, _PARAMETERS, "tool_arguments", "tool_response"),
    tool_copies=("model_request_parameters",),
)
