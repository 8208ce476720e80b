"""Emitters that no dialect knows."""

import json

import pytest

from genai_collector.genai import names
from tests.dialects import facts
from tests.dialects.harness import MANIFEST, converted, message, normalize
from tests.support.otlp import span, traces

QUESTION = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
USAGE = {"prompt_tokens": 12, "completion_tokens": 3, "prompt_tokens_details": {"cached_tokens": 8}}
ANSWER = {"choices": [{"message": {"role": "assistant", "content": "Hi"}}], "model": "m", "usage": USAGE}


@pytest.mark.parametrize("write", [json.dumps, repr])
def test_a_request_and_a_response_are_read_under_any_key(write):
    found = converted({"acme.sent": write({"model": "m", "messages": QUESTION}), "acme.got": write(ANSWER)})
    assert found[names.INPUT_MESSAGES] == [message("system", "Be brief."), message("user", "Hello")]
    assert found[names.OUTPUT_MESSAGES] == [message("assistant", "Hi")]
    assert (found[names.INPUT_TOKENS], found[names.CACHE_READ_TOKENS]) == (12, 8)


def test_the_standard_attributes_come_first():
    own = [message("user", "Mine")]
    assert (
        converted({names.INPUT_MESSAGES: json.dumps(own), "acme.sent": json.dumps(QUESTION)})[
            names.INPUT_MESSAGES
        ]
        == own
    )


@pytest.mark.parametrize(
    "attributes",
    [
        {"http.request.body": '{"users": [{"role": "admin", "name": "a"}, {"role": "user", "name": "b"}]}'},
        {"app.members": '[{"role": "user", "id": 7}, {"role": "system", "id": 8}]'},
        {"app.page": '[{"role": "banner", "content": "Sale"}, {"role": "main", "content": "Shoes"}]'},
        {"app.poll": '{"question": "Lunch?", "choices": [{"text": "yes", "index": 0}]}'},
        {"app.login": '{"access_token": "a", "token_type": "bearer", "total_tokens": 2}'},
        {"app.inbox": '{"messages": [{"from": "a", "content": "Hello"}], "model": "sedan"}'},
        {"db.query.text": json.dumps(QUESTION)},
    ],
)
def test_an_ordinary_span_keeps_its_bytes(attributes):
    request = traces(span(attributes=attributes))
    assert normalize("traces", request) == request


@pytest.mark.parametrize(
    ("dialect", "start", "share"),
    [
        ("langfuse", "langfuse", 0.8),
        ("langsmith", "langsmith", 0.8),
        ("mlflow", "mlflow", 0.8),
        ("genkit", "genkit", 0.8),
        ("laminar", "laminar", 0.8),
        ("mastra", "mastra", 0.65),
        ("llama_index", "llama-index", 0.8),
        ("openinference", "openinference", 0.8),
        ("vercel", "vercel", 0.7),
        ("logfire", "logfire", 0.8),
        ("google_adk", "google-adk", 0.8),
    ],
)
def test_much_of_a_capture_is_read_without_its_dialect(dialect, start, share):
    placed, total = facts.score(
        [name for name in MANIFEST if name.startswith(start)], exclude_dialects=[dialect]
    )
    assert placed / total >= share, (dialect, placed, total)
