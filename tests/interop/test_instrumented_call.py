"""The real OpenAI client, traced by OpenTelemetry's instrumentation, against a mock model."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.interop.programs import PEERS, run
from tests.support.otlp import MESSAGES, attributes_of

ARGUMENTS = {"ticket": 7, "assignee": None}
# No id, as some OpenAI-compatible servers answer. The instrumentation writes it as a null.
TOOL_CALL = {"type": "function", "function": {"name": "find_ticket", "arguments": json.dumps(ARGUMENTS)}}
COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "gpt-4o-2024-08-06",
    "choices": [
        {
            "index": 0,
            "finish_reason": "tool_calls",
            "message": {"role": "assistant", "tool_calls": [TOOL_CALL]},
        }
    ],
    "usage": {"prompt_tokens": 31, "completion_tokens": 9, "total_tokens": 40},
}


class MockModel(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(COMPLETION).encode())


@pytest.fixture
def model_url():
    with HTTPServer(("127.0.0.1", 0), MockModel) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_instrumented_call_is_normalized(start_collector, backend, model_url):
    collector = start_collector("--export", backend.http_url)

    run(
        PEERS / "instrumented" / "bin" / "python",
        Path(__file__).parent / "python" / "call_model.py",
        model_url,
        collector.http_url,
        OTEL_SEMCONV_STABILITY_OPT_IN="gen_ai_latest_experimental",
        OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="span_only",
    )

    (span,) = backend.wait_for(1)
    # It sends messages as structured values, and they leave as such.
    attributes = attributes_of(span)
    assert attributes[MESSAGES] == [
        {"role": "user", "parts": [{"type": "text", "content": "Who has ticket 7?"}]}
    ]
    (answer,) = attributes["gen_ai.output.messages"]
    assert answer["parts"] == [{"type": "tool_call", "name": "find_ticket", "arguments": ARGUMENTS}]
    assert attributes["gen_ai.usage.input_tokens"] == 31
