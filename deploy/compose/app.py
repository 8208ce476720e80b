"""Reports a made-up model call over OTLP/JSON twice a second. It calls no model and needs no package."""

import json
import os
import random
import time
import urllib.request

URL = os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT", "http://localhost:4318") + "/v1/traces"
MODELS = [("openai", "gpt-4o-mini"), ("anthropic", "claude-sonnet-4-5")]
QUESTION = [
    {"type": "text", "content": "Sun or shade?"},
    {"type": "uri", "modality": "image", "uri": "https://example.com/fern.png", "mime_type": None},
]
ANSWER = [
    {"type": "reasoning", "content": "Fronds, no flowers: a fern."},
    {"type": "text", "content": "Shade."},
]


def key_values(attributes):
    return [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in attributes.items()
    ]


def model_call():
    provider, model = random.choice(MODELS)
    now = time.time_ns()
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
        "gen_ai.input.messages": json.dumps([{"role": "user", "name": None, "parts": QUESTION}]),
        "gen_ai.output.messages": json.dumps(
            [{"role": "assistant", "parts": ANSWER, "finish_reason": "stop"}]
        ),
        "gen_ai.usage.input_tokens": random.randint(200, 2000),
        "gen_ai.usage.output_tokens": random.randint(20, 400),
    }
    return {
        "traceId": os.urandom(16).hex(),
        "spanId": os.urandom(8).hex(),
        "name": f"chat {model}",
        "kind": 3,
        "startTimeUnixNano": str(now - random.randint(300, 4000) * 10**6),
        "endTimeUnixNano": str(now),
        "attributes": key_values(attributes),
    }


def report(span):
    resource = {"attributes": key_values({"service.name": "plant-advisor"})}
    body = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [span]}]}]}
    request = urllib.request.Request(URL, json.dumps(body).encode(), {"Content-Type": "application/json"})
    urllib.request.urlopen(request, timeout=10).close()


if __name__ == "__main__":
    while True:
        try:
            report(model_call())
        except OSError as error:
            print(f"cannot reach the collector: {error}", flush=True)
        time.sleep(0.5)
