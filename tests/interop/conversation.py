"""The conversation that the interop tests send, and how to read it back."""

import json

from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

_QUESTION = {"type": "text", "content": "What is in 東京?"}
_CALL = {"type": "tool_call", "name": "look", "arguments": {"zoom": None}}
SENT = [
    {
        "role": "user",
        "name": None,
        "parts": [_QUESTION, {"type": "uri", "modality": "image", "uri": "https://m.example/a.png"}],
    },
    {"role": "assistant", "parts": [{"type": "reasoning", "content": "A map.", "signature": None}, _CALL]},
]
NORMALIZED = [
    {"role": "user", "parts": [_QUESTION, {"type": "image-url", "url": "https://m.example/a.png"}]},
    {"role": "assistant", "parts": [{"type": "thinking", "content": "A map."}, _CALL]},
]


def attribute(span: Span, key: str) -> AnyValue:
    return {each.key: each.value for each in span.attributes}[key]


def messages(span: Span, key: str = "gen_ai.input.messages") -> list[dict]:
    return json.loads(attribute(span, key).string_value)
