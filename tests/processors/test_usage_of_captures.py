"""What `usage` counts for each capture, against what the mock model server reported."""

import pytest

from genai_collector.processors.usage.call import Tokens
from tests.dialects.harness import MANIFEST
from tests.processors.harness import TRUTH, captured, normalize, run
from tests.processors.test_usage import counted, usage
from tests.support.metrics import total
from tests.support.otlp import items_of, traces

NO_DETAILS = {"cache_read": 0, "reasoning": 0}
NONE_IN_THE_STREAM = {"cache_read": 512, "reasoning": 60}
UNCOUNTED_STREAM = {"input": 959, "output": 154}
# The totals that differ from the true ones because the counts are on no call of the capture.
SENT = {
    "llama-index-otel-0.7.0": UNCOUNTED_STREAM | NONE_IN_THE_STREAM,
    "mlflow-3.19.0-semconv": {"reasoning": 0},
    "openinference-agno-1.0.15": {"reasoning": 0},
    "openinference-autogen-0.1.22": NO_DETAILS,
    "openinference-openai-agents-2.6.0-chat": {"cache_read": 16, "reasoning": 11},
    "openinference-smolagents-0.1.43": NONE_IN_THE_STREAM,
    "openllmetry-js-langchain-0.27.0": NO_DETAILS,
    "openllmetry-js-openai-0.27.0": UNCOUNTED_STREAM | NO_DETAILS,
    "openllmetry-js-openai-0.27.0-responses": UNCOUNTED_STREAM | NO_DETAILS,
    "openllmetry-langchain-0.62.4": {"reasoning": 0},
    "otel-botocore-bedrock-0.66b2": {"reasoning": 0},
    "otel-js-openai-0.22.0": NO_DETAILS,
    "otel-js-openai-0.22.0-responses": NO_DETAILS,
    "otel-openai-agents-v2-0.1.0": NO_DETAILS,
    "semantic-kernel-1.45.0": NONE_IN_THE_STREAM,
    "spring-ai-2.0.2": {"cache_read": 512, "reasoning": 0},
}


@pytest.mark.parametrize("name", [name for name, about in MANIFEST.items() if "model_calls" in about])
def test_totals_equal_the_true_ones(name):
    truth, sent = MANIFEST[name]["model_calls"], SENT.get(name, {})
    for signal, data in [*captured(name)] * 2:
        run(data, normalize(), usage(), signal=signal)
    expected = {kind: truth[f"{kind}_tokens"] for kind in ("input", "output", "cache_read", "reasoning")}
    assert {kind: total(f"{kind}_tokens_total") for kind in expected} == expected | sent
    assert total("calls_total", outcome="ok") == truth["count"]
    # OpenLLMetry for JavaScript never ends the span of a failed OpenAI call.
    failed = 0 if name.startswith("openllmetry-js-openai") else truth.get("failed", 0)
    assert total("calls_total", outcome="error") == failed
    assert total("unpriced_calls_total") == ("input" in sent)


# These emitters leave the usage out of a streamed call.
NO_STREAM_USAGE = ("openllmetry-anthropic-0.40.14", "openllmetry-openai-0.40.14")
# The providers report cache creation only through Anthropic's API, and reasoning only through the others.
NOT_SENT = {
    "anthropic": "reasoning",
    "chat": "cache_creation",
    "responses": "cache_creation",
    "gemini": "cache_creation",
}
# Counts that stand nowhere in a capture, as (API, step, kind) with "*" for any.
OMITTED = {
    "litellm-1.115.1-otelv2": [("chat", "*", "reasoning")],
    "openlit-1.45.0": [("chat", "*", "reasoning")],
    "openllmetry-openai-0.40.14": [("chat", "*", "reasoning")],
    "openllmetry-openai-0.62.4": [("chat", "stream", "reasoning")],
    **{
        f"otel-openai-v2-2.4b0-{form}": [("chat", "*", "cache_read"), ("chat", "*", "reasoning")]
        for form in ("event", "legacy", "span")
    },
    "strands-agents-1.72.0": [("chat", "*", "reasoning")],
    "vercel-ai-5.0.299": [
        (api, "main", kind) for api in ("chat", "responses") for kind in ("cache_read", "reasoning")
    ],
    "vercel-ai-7.0.185": [("*", "*", "reasoning")],
}


def is_reported(name, api, step, kind):
    omitted = any(
        its_api in (api, "*") and its_step in (step, "*") and its_kind == kind
        for its_api, its_step, its_kind in OMITTED.get(name, ())
    )
    return not (omitted or NOT_SENT[api] == kind or (step == "stream" and name in NO_STREAM_USAGE))


@pytest.mark.parametrize("name", [name for name, about in MANIFEST.items() if "model_calls" not in about])
def test_tokens_of_a_capture_of_several_apis_equal_the_truth(name):
    files = MANIFEST[name]["files"]
    # Each API was put through the same conversation. One capture sent both of its APIs at exit.
    apis = {file["step"].removesuffix(":main") for file in files if file["step"].endswith(":main")}
    for signal, data in [*captured(name)] * 2:
        run(data, normalize(), usage(), signal=signal)
    for kind in Tokens._fields:
        assert total(f"{kind}_tokens_total") == sum(
            each["usage"][f"{kind}_tokens"]
            for api in apis or ("chat", "anthropic")
            for step in ("main", "stream")
            for each in TRUTH[step]
            if is_reported(name, api, step, kind)
        ), kind
    assert total("unpriced_calls_total") == (name in NO_STREAM_USAGE)


@pytest.mark.parametrize("name", ["logfire-6.3.0", "logfire-6.3.0-v1"])
def test_a_logfire_stream_is_one_call(name):
    for signal, data in captured(name):
        run(data, normalize(), usage(), signal=signal)
    assert (total("calls_total", outcome="ok"), total("calls_total", outcome="error")) == (9, 3)


def test_litellms_raw_span_adds_nothing_when_it_comes_first():
    spans = [each for signal, data in captured("litellm-1.115.1") for each in items_of(signal, data)]
    run(traces(*reversed(spans)), normalize(), usage())
    assert counted() == (8, 2064, 366)
