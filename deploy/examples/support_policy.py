"""A processor of your own. `python-processor.yaml`, beside this file, runs it."""

from genai_collector.processors.span import Span


def apply(span: Span) -> None:
    """Drop health checks, hide the model's thinking, and note which tools it called."""
    if span.attributes.get("gen_ai.agent.name") == "health-check":
        span.drop()
        return

    for message in span.input_messages + span.output_messages:
        message["parts"] = [part for part in message["parts"] if part["type"] != "thinking"]

    answer = [part for message in span.output_messages for part in message["parts"]]
    if tools := [part["name"] for part in answer if part["type"] == "tool_call"]:
        span.attributes["app.tools_called"] = tools
