"""Spans that say what kind they are, and have one input and one output whose shape depends on that."""

import re
from typing import Any

from .. import names
from ..vendors import frameworks
from ..vendors.fields import dig, objects
from . import api_payloads
from .extraction import Extraction

MODEL_CALLS = ("chat", "text_completion", "generate_content")
_OBJECT_AS_CONTENT = re.compile(rb"""content[\\"':\s]++\{""")


def offer(
    extraction: Extraction, operation: str | None, input_key: str, output_key: str, name: Any = None
) -> None:
    """Content is read from model calls and tools. The spans around those would only repeat it."""
    extraction.offer(names.OPERATION_NAME, operation)
    name = name or extraction.source.name
    if operation in MODEL_CALLS:
        if extraction.wants(names.INPUT_MESSAGES):
            _offer_input(extraction, input_key)
        api_payloads.offer_output(extraction, extraction.dump(output_key), output_key, with_usage=True)
    elif operation == "execute_tool":
        extraction.offer(names.TOOL_NAME, name)
        offer_tool_call(extraction, input_key, output_key)
    elif operation == "invoke_agent":
        extraction.offer(names.AGENT_NAME, name)


def offer_tool_call(extraction: Extraction, input_key: str, output_key: str) -> None:
    extraction.offer(names.TOOL_CALL_ARGUMENTS, extraction.get(input_key), input_key)
    output = extraction.get(output_key)
    dump = extraction.dump(output_key) if "tool_call_id" in str(output) else None
    if message := frameworks.message(dig(dump, "output") or dump):
        extraction.offer(names.TOOL_CALL_ID, message.get("tool_call_id"))
        extraction.offer(names.TOOL_CALL_RESULT, message.get("content"))
    else:
        extraction.offer(names.TOOL_CALL_RESULT, output, output_key)


def offer_definition(extraction: Extraction, schema_key: str) -> None:
    """For an emitter that has a tool's schema only on that tool's own span."""
    if extraction.wants(names.TOOL_DEFINITIONS) and type(schema := extraction.json(schema_key)) is dict:
        name, description = extraction.value(names.TOOL_NAME), extraction.value(names.TOOL_DESCRIPTION)
        extraction.offer(
            names.TOOL_DEFINITIONS,
            [{"name": name, "description": description, "parameters": schema}],
            schema_key,
        )


def _offer_input(extraction: Extraction, key: str) -> None:
    text = extraction.source.text(key)
    if text and not _OBJECT_AS_CONTENT.search(text):
        api_payloads.offer_input_at(extraction, key, key)
    else:
        api_payloads.offer_input(extraction, _without_tools(extraction.dump(key)), key)


def _without_tools(value: Any) -> Any:
    """Langfuse lists the tools on offer as messages."""
    tools = [entry["content"] for entry in objects(value) if _is_a_tool(entry)]
    return (
        {"messages": [entry for entry in value if not _is_a_tool(entry)], "tools": tools} if tools else value
    )


def _is_a_tool(entry: Any) -> bool:
    is_tool_message = dig(entry, "role") == "tool" and len(entry) == 2 and type(entry.get("content")) is dict
    return is_tool_message and not entry["content"].keys().isdisjoint(
        ("function", "input_schema", "parameters")
    )
