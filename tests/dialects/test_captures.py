"""What real instrumentation libraries sent for one conversation."""

import copy
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genai_collector.genai import names
from genai_collector.otlp.signals import SIGNALS
from tests.dialects import facts
from tests.dialects.harness import MANIFEST, TRUTH, normalize, normalized_items, parsed, requests_of
from tests.dialects.outline import EXPECTED, outline
from tests.genai.generators import junk, objects_of
from tests.support.metrics import by_labels
from tests.support.otlp import attributes_of, items_of, key_values

# Placing these would take a guess.
UNPLACEABLE = {
    # The emitter labels thoughts as text.
    "google-adk-2.17.1": ["main.1.thinking", "stream.0.thinking"],
    "google-adk-2.17.1-latest": ["main.0.thinking", "main.1.thinking", "stream.0.thinking"],
    # The emitter writes the opaque data as the text of an ordinary reasoning part.
    "otel-genai-anthropic-1.3b0-event-int64": ["main.0.redacted"],
    "otel-genai-anthropic-1.3b0-span": ["main.0.redacted"],
    # The SDK's length limit cut the JSON, which is forwarded as it came.
    "otel-genai-openai-1.3b0-span-limit512": ["user.media.0", "tools.0.description", "tools.1.description"],
    # These stand only on a span around the call, whose totals are not carried over.
    "langfuse-5.4.0-langchain": ["main.0.usage.upstream_inference_cost"],
    "openllmetry-langchain-0.62.4": ["main.0.usage.upstream_inference_cost"],
    "openinference-llama-index-4.6.1": [
        "main.1.thinking",
        "stream.0.thinking",
        "main.0.usage.upstream_inference_cost",
    ],
    "mastra-1.85.0-responses": ["main.1.signature", "stream.0.signature"],
    "llama-index-otel-0.7.0": ["stream.0.thinking"],
    # DSPy writes the result into the text of the next prompt.
    "openinference-dspy-0.1.48": ["main.0.tool_calls.0.result"],
}

every_capture = pytest.mark.parametrize("capture", MANIFEST)


def failures(processor):
    return by_labels("dialect_failures_total", processor)


@every_capture
@pytest.mark.parametrize("remove_originals", [False, True])
def test_facts_stand_in_the_right_kind_of_part(capture, remove_originals):
    assert facts.misses(capture, remove_originals=remove_originals) == UNPLACEABLE.get(capture, [])


@every_capture
def test_the_output_is_the_expected_one(capture):
    assert outline(capture) == (EXPECTED / f"{capture}.txt").read_text(encoding="utf-8")


@every_capture
def test_every_message_has_a_known_role_and_every_part_a_type(capture):
    for attributes in map(parsed, normalized_items(capture)):
        for key in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES):
            for message in attributes[key] if isinstance(attributes.get(key), list) else ():
                assert message["role"] in ("system", "user", "assistant", "tool")
                assert all(isinstance(part["type"], str) for part in message["parts"])


@every_capture
def test_no_part_is_repeated_within_an_attribute(capture):
    for attributes in map(parsed, normalized_items(capture)):
        for key in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES):
            if isinstance(attributes.get(key), list):
                parts = [part for message in attributes[key] for part in message["parts"] if len(part) > 1]
                assert len(set(map(repr, parts))) == len(parts)


@every_capture
def test_originals_stay(capture):
    may_change = {*names.MESSAGE_ATTRIBUTES, names.FINISH_REASONS}
    for signal, data in requests_of(capture):
        result = normalize(signal, data, name="originals")
        for before, after in zip(items_of(signal, data), items_of(signal, result), strict=True):
            old, new = attributes_of(before), attributes_of(after)
            if names.INPUT_TOKENS in old and names.UNCACHED_INPUT_TOKENS in new:
                new[names.INPUT_TOKENS] = new[names.UNCACHED_INPUT_TOKENS]
            assert list(new)[: len(old)] == list(old)
            assert {key for key in old if str(new[key]) != str(old[key])} <= may_change
            for item in (before, after):
                for holder in (item, *getattr(item, "events", ())):
                    holder.ClearField("attributes")
            assert after == before
    assert failures("originals") == {}


@every_capture
@pytest.mark.parametrize("spelling", ["canonical", "semconv"])
@pytest.mark.parametrize("remove_originals", [False, True])
def test_twice_equals_once(capture, spelling, remove_originals):
    settings = {"spelling": spelling, "remove_originals": remove_originals, "rename_spans": True}
    for signal, data in requests_of(capture):
        once = normalize(signal, data, **settings)
        assert normalize(signal, once, **settings) == once


@every_capture
def test_removing_originals_loses_no_fact(capture):
    def held(**settings):
        written = ""
        for item in normalized_items(capture, **settings):
            holders = (item, *getattr(item, "events", ()))
            written += json.dumps([parsed(each) for each in holders], ensure_ascii=False, default=repr)
        return {name for name, fact in TRUTH["facts"].items() if fact in written}

    assert held(remove_originals=True) >= held()


def damaged(rng, value, draw):
    """`value` with something inside it replaced or left out."""
    if isinstance(value, str) and value.startswith(("[", "{")) and rng.random() < 0.9:
        try:
            return json.dumps(damaged(rng, json.loads(value), draw))
        except ValueError:
            return value[: rng.randrange(len(value))]
    if value and isinstance(value, dict | list) and rng.random() < 0.8:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged(rng, value[key], draw)
        return value
    return draw()


def damaged_request(rng, signal, data, draw):
    request = SIGNALS[signal].request.FromString(data)
    for resource in request.ListFields()[0][1]:
        for scope in resource.scope_spans if signal == "traces" else resource.scope_logs:
            for item in scope.spans if signal == "traces" else scope.log_records:
                for holder in (item, *getattr(item, "events", ())):
                    attributes = {
                        key: damaged(rng, value, draw) if rng.random() < 0.2 else value
                        for key, value in attributes_of(holder).items()
                        if rng.random() < 0.9
                    }
                    holder.ClearField("attributes")
                    holder.attributes.extend(key_values(attributes))
    return request.SerializeToString()


@every_capture
@settings(max_examples=3)
@given(seed=st.integers(), pool=st.lists(junk | objects_of(junk), min_size=20, max_size=20))
def test_damage_never_costs_an_item(capture, seed, pool):
    rng = random.Random(f"{capture} {seed}")
    for signal, data in requests_of(capture):
        data = damaged_request(rng, signal, data, lambda: copy.deepcopy(rng.choice(pool)))
        options = {"name": f"damage/{capture}", "remove_originals": rng.random() < 0.5}
        once = normalize(signal, data, **options)
        assert [item.span_id for item in items_of(signal, once)] == [
            item.span_id for item in items_of(signal, data)
        ]
        assert items_of(signal, normalize(signal, once, **options)) == items_of(signal, once)
    assert "error" not in {reason for _, reason in failures(f"damage/{capture}")}
