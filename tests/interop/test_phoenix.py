"""A real Phoenix shows the reasoning and the image in the semconv spelling. Needs setup_backends.sh."""

import json
from collections import defaultdict
from functools import partial

import pytest

from tests.dialects import facts
from tests.dialects.harness import MANIFEST, TRUTH, requests_of
from tests.interop.programs import PEERS
from tests.interop.servers import get, serving
from tests.support.net import eventually, free_port
from tests.support.otlp import items_of

# Its gRPC server has no setting for the address and would listen on every interface, so it is not started.
SERVE = """
from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main

async def stay_off(self): pass
GrpcServer.__aenter__ = stay_off
main()
"""


@pytest.fixture(scope="module")
def phoenix(tmp_path_factory):
    port = free_port()
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_WORKING_DIR": str(tmp_path_factory.mktemp("phoenix")),
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    }
    url = f"http://127.0.0.1:{port}"
    command = [PEERS / "backends/bin/python", "-c", SERVE, "serve"]
    with serving(command, lambda: get(f"{url}/healthz"), settings):
        yield url


def message_view(phoenix, span_ids):
    """The values that Phoenix shows as messages, once it has stored all of these spans."""
    body = get(f"{phoenix}/v1/projects/default/spans?limit=1000")
    spans = (
        [each for each in json.loads(body)["data"] if each["context"]["span_id"] in span_ids] if body else []
    )
    return len(spans) == len(span_ids) and {
        (key.rpartition("message_content.")[2], value)
        for each in spans
        for key, value in each["attributes"].items()
        if key.startswith(("llm.input_messages.", "llm.output_messages."))
    }


@pytest.mark.parametrize(
    ("capture", "spelling", "is_shown"),
    [
        ("pydantic-ai-2.85.0-v2", "semconv", True),
        ("vercel-ai-6.0.347", "semconv", True),
        ("logfire-6.3.0-v1", "semconv", True),
        ("pydantic-ai-2.85.0-v6", "canonical", False),
    ],
)
def test_reasoning_and_image(phoenix, start_collector, capture, spelling, is_shown):
    collector = start_collector("--export", phoenix, "--spelling", spelling)
    signal, request = next(requests_of(capture))
    collector.send(request)

    span_ids = {each.span_id.hex() for each in items_of(signal, request)}
    shown = eventually(lambda: message_view(phoenix, span_ids))
    assert TRUTH["facts"]["user.text"] in {value for _, value in shown}
    assert (("text", TRUTH["facts"]["main.1.thinking"]) in shown) == is_shown
    assert (("type", "reasoning") in shown) == is_shown
    assert (("image.image.url", TRUTH["facts"]["user.media.0"]) in shown) == is_shown


SHOWN = ("user.text", "main.1.text")
# The tests above have sent the others, and Phoenix keeps the first copy of a span.
UNSENT = [
    name
    for name in MANIFEST
    if name not in ("pydantic-ai-2.85.0-v2", "pydantic-ai-2.85.0-v6", "vercel-ai-6.0.347", "logfire-6.3.0-v1")
]


def test_with_its_backend_option_it_shows_every_captures_conversation(phoenix, start_collector):
    collector, span_ids = start_collector("--export", phoenix, "--backend", "phoenix"), defaultdict(set)
    for capture in UNSENT:
        for signal, request in requests_of(capture):
            collector.send(request, signal)
            span_ids[capture] |= {
                each.span_id.hex() for each in items_of(signal, request) if signal == "traces"
            }
    hidden = {}
    for capture in UNSENT:
        shown = " ".join(
            str(value) for _, value in eventually(partial(message_view, phoenix, span_ids[capture]), 90)
        )
        placed = set(facts.facts_of(capture)) - set(facts.misses(capture))
        if missing := [fact for fact in SHOWN if fact in placed and TRUTH["facts"][fact] not in shown]:
            hidden[capture] = missing
    assert hidden == {}
