"""Strands Agents: span events that hold Bedrock blocks, or the standard keys."""

from .. import names
from ..extraction import events, observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_DETAILS = "gen_ai.client.inference.operation.details"
_SCHEMA = "gen_ai.tool.json_schema"
_ON_TOOL_SPAN = {
    "gen_ai.tool.message": ("content", names.TOOL_CALL_ARGUMENTS),
    events.CHOICE: ("message", names.TOOL_CALL_RESULT),
}


def _read(extraction: Extraction) -> None:
    operation = extraction.get(names.OPERATION_NAME)
    conversation = events.Conversation()
    for position, event in enumerate(extraction.source.events):
        name = event.name
        if name == _DETAILS:
            for key in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES):
                if (
                    key in event
                    and extraction.wants(key)
                    and type(messages := extraction.json(key, event)) is list
                ):
                    conversation.add(key == names.OUTPUT_MESSAGES, messages, (position, key))
            key = names.SYSTEM_INSTRUCTIONS
            extraction.offer(key, event.get(key), (position, key))
        elif operation == "execute_tool":
            if name in _ON_TOOL_SPAN:
                key, target = _ON_TOOL_SPAN[name]
                extraction.offer(target, event.get(key), (position, key))
        elif name in events.ROLE_OF:
            is_output = name == events.CHOICE
            key = "message" if is_output else "content"
            fields = events.fields_of(event)
            # An agent's final answer is plain text, even when the model wrote JSON.
            if not (is_output and operation == "invoke_agent") and str(fields.get(key)).startswith("[{"):
                fields[key] = extraction.json(key, event)
            if fields.get(key) is not None:
                conversation.add(is_output, [events.message(name, fields)], (position, key))
            if "tool.result" in event and type(results := extraction.json("tool.result", event)) is list:
                conversation.add(True, [{"role": "tool", "parts": results}], (position, "tool.result"))
    conversation.offer(extraction)
    if _SCHEMA in extraction.keys and names.TOOL_NAME in extraction.keys:
        observations.offer_definition(extraction, _SCHEMA)


DIALECT = Dialect("strands", ("gen_ai.event.start_time", "gen_ai.event.end_time"), read=_read)
