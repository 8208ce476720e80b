import json
import subprocess
import sys

import pytest

import genai_collector
from genai_collector import genai, names


def test_the_package_offers_the_api_and_loads_no_server():
    code = "import sys; from genai_collector import *; normalize_messages; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "genai_collector.genai.rules" in loaded
    assert not {"grpc", "aiohttp", "google.protobuf", "genai_collector.otlp"}.intersection(loaded)
    assert all(getattr(genai_collector, name) is getattr(genai, name) for name in genai.__all__)
    assert not hasattr(genai_collector, "no_such_name")


@pytest.mark.parametrize(
    "form", [list, tuple, json.dumps, lambda each: json.dumps(each).encode(), lambda each: each[0]]
)
def test_messages_come_in_any_form(form):
    messages = [{"role": "assistant", "parts": [{"type": "thinking", "content": "a", "signature": None}]}]
    assert genai.normalize_messages(form(messages), spelling="semconv") == [
        {"role": "assistant", "parts": [{"type": "reasoning", "content": "a"}]}
    ]


@pytest.mark.parametrize(
    ("value", "reason"), [('[{"role', "truncated"), ("hi", "not_json"), (7, "wrong_shape")]
)
def test_unreadable_messages_raise(value, reason):
    with pytest.raises(genai.Unreadable, match=reason):
        genai.normalize_messages(value)


def test_to_attributes():
    bag = {"request_model": "m", "response_id": None, "input_tokens": 0, "finish_reasons": ("stop",)}
    assert genai.to_attributes(
        bag,
        cost_usd=1,
        system_instructions="Be brief.",
        output_messages=[{"role": "assistant", "content": "é", "name": None}],
        tool_definitions=[{"name": "f", "description": None, "parameters": {"default": None}}],
    ) == {
        names.REQUEST_MODEL: "m",
        names.INPUT_TOKENS: 0,
        names.FINISH_REASONS: ["stop"],
        names.COST_USD: 1.0,
        names.SYSTEM_INSTRUCTIONS: '[{"type":"text","content":"Be brief."}]',
        names.OUTPUT_MESSAGES: '[{"role":"assistant","parts":[{"type":"text","content":"é"}]}]',
        names.TOOL_DEFINITIONS: '[{"name":"f","parameters":{"default":null}}]',
    }


def test_to_attributes_takes_every_field_of_a_call_and_no_other():
    assert genai.to_attributes(dict.fromkeys(genai.Call.__annotations__)) == {}
    with pytest.raises(TypeError, match="'model'"):
        genai.to_attributes(model="m")
    with pytest.raises(ValueError, match="input_tokens"):
        genai.to_attributes(input_tokens="many")


def test_provider_cost():
    usage = {
        "cost": 0,
        "cost_details": {"upstream_inference_cost": 0.5},
        "completion_tokens_details": {"reasoning_tokens": 4},
    }
    assert genai.provider_cost_attributes(usage) == {
        names.PROVIDER_COST_USD: 0.0,
        names.UPSTREAM_COST_USD: 0.5,
        names.REASONING_TOKENS: 4,
    }


@pytest.mark.parametrize("odd", [float("nan"), float("inf"), 10**400, "1", True, None, [1]])
def test_only_finite_numbers_count(odd):
    usage = {"cost": odd, "cost_details": odd, "completion_tokens_details": {"reasoning_tokens": odd}}
    assert genai.provider_cost_attributes(usage) == {}
    assert genai.provider_cost_attributes(odd) == {}
