"""Emitters of which there is no capture. The inputs follow their documentation."""

import json

import pytest

from genai_collector.genai import names
from genai_collector.otlp.signals import TRACES
from tests.dialects.harness import call, message, normalize, parsed
from tests.support.otlp import items_of, span, traces

QUESTION = json.dumps([{"role": "user", "content": "Hello"}])
ASKED = {names.INPUT_MESSAGES: [message("user", "Hello")]}
ANSWERED = ASKED | {names.OUTPUT_MESSAGES: [message("assistant", "Hi")]}
# By dialect: the scope, the attributes, and some of the result.
CASES = {
    "sentry": (
        "",
        {
            "gen_ai.request.messages": QUESTION,
            "gen_ai.response.text": '["Hi"]',
            "gen_ai.response.tool_calls": '[{"id": "1", "name": "f", "arguments": "{}", "type": "function_call"}]',
        },
        ASKED | {names.OUTPUT_MESSAGES: [message("assistant", "Hi", call("1", "f", "{}"))]},
    ),
    "pipecat": ("pipecat", {names.REQUEST_MODEL: "m", "input": QUESTION, "output": "Hi"}, ANSWERED),
    "openrouter": (
        "openrouter",
        {
            "gen_ai.prompt": f'{{"messages": {QUESTION}}}',
            "gen_ai.completion": '{"completion": "Hi"}',
            "gen_ai.usage.total_cost": 0.25,
        },
        ANSWERED | {names.PROVIDER_COST_USD: 0.25},
    ),
    "claude_code": (
        "com.anthropic.claude_code.tracing",
        {"model": "m", "input_tokens": "5", "output_tokens": "2", "cache_read_tokens": "100"},
        {names.REQUEST_MODEL: "m", names.INPUT_TOKENS: 105, names.OUTPUT_TOKENS: 2},
    ),
    "ruby_llm": (
        "OpenTelemetry::Instrumentation::RubyLLM",
        {names.INPUT_TOKENS: 500, names.CACHE_READ_TOKENS: 100},
        {names.INPUT_TOKENS: 600},
    ),
}


def request_of_dialect(dialect):
    scope, attributes, _ = CASES[dialect]
    request = TRACES.request.FromString(traces(span(attributes=attributes)))
    request.resource_spans[0].scope_spans[0].scope.name = scope
    return request.SerializeToString()


@pytest.mark.parametrize("dialect", CASES)
def test_it_is_read(dialect):
    once = normalize("traces", request_of_dialect(dialect))
    found, expected = parsed(items_of("traces", once)[0]), CASES[dialect][2]
    assert {key: found.get(key) for key in expected} == expected
    assert normalize("traces", once) == once
