"""One short conversation each, as three kinds of instrumentation write it."""

import json
import os
import time
from typing import Any, NamedTuple

from ...otlp import values
from ...otlp import views_pb2 as views


class Sample(NamedTuple):
    emitter: str
    protocol: str
    attributes: dict[str, Any]

    def request(self) -> bytes:
        now = time.time_ns()
        span = views.Span(
            trace_id=os.urandom(16),
            span_id=os.urandom(8),
            name=self.emitter,
            start_time_unix_nano=now,
            end_time_unix_nano=now,
            attributes=[{"key": key, "value": values.build(value)} for key, value in self.attributes.items()],
        )
        return views.Request(
            resources=[{"scopes": [{"items": [span.SerializeToString()]}]}]
        ).SerializeToString()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


_PHOTO = {"type": "uri", "modality": "image", "uri": "https://example.com/fern.png", "mime_type": None}
_THOUGHT = {"type": "reasoning", "content": "Fronds, no flowers."}
_CALL = "llm.output_messages.0.message.tool_calls.0.tool_call"

SAMPLES = [
    Sample(
        "OpenTelemetry conventions",
        "gRPC",
        {
            "gen_ai.input.messages": _json([{"role": "user", "name": None, "parts": [_PHOTO]}]),
            "gen_ai.output.messages": _json([{"role": "assistant", "parts": [_THOUGHT]}]),
        },
    ),
    Sample(
        "OpenInference",
        "HTTP, protobuf",
        {
            "openinference.span.kind": "LLM",
            "llm.output_messages.0.message.role": "assistant",
            f"{_CALL}.function.name": "water",
            f"{_CALL}.function.arguments": '{"litres":null}',
            "llm.token_count.prompt": 31,
        },
    ),
    Sample(
        "Vercel AI SDK",
        "HTTP, JSON",
        {
            "ai.operationId": "ai.generateText.doGenerate",
            "ai.prompt.messages": _json(
                [{"role": "user", "content": [{"type": "text", "text": "Sun or shade?"}]}]
            ),
            "ai.response.text": "Shade.",
        },
    ),
]
