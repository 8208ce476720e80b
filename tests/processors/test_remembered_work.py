"""What is remembered of a trace's history changes no result: each call comes out as it would in a trace of its own."""

import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import loop
from genai_collector.component.host import Host
from genai_collector.genai import names
from genai_collector.processors.normalize import NormalizeSettings
from genai_collector.processors.normalize.processor import Normalize
from genai_collector.processors.redact import RedactSettings, repeated
from genai_collector.processors.redact.processor import Redact
from genai_collector.util import prefixes, recall
from tests.processors.harness import run
from tests.support.metrics import by_labels
from tests.support.otlp import items_of, span, traces

TEXTS = [
    "plain",
    "write to ann@shop.example",
    'password: "hunter2hunter2"',
    "null",
    "]}, {",
    "é\n",
    "4111 1111 1111 1111",
]


def in_parts(random):
    text = random.choice(TEXTS)
    part = random.choice(
        [
            *[{"type": "text", "content": text}] * 3,
            {"type": "reasoning", "content": text, "signature": None},
            {"type": "uri", "modality": "image", "uri": "https://m.example/a"},
            {
                "type": "tool_call",
                "id": "1",
                "name": "f",
                "arguments": {"n": 1.5, "api_key": text, "none": None},
            },
            {"type": "tool_call_response", "id": "1", "response": [text, 4111111111111111]},
        ]
    )
    rare = random.choice([*[{}] * 12, {"name": None}, {"custom": 1}])
    return {
        "role": random.choice(["user", "assistant", "tool"]),
        "parts": [part] * random.randint(1, 2),
        **rare,
    }


def flat(random):
    text, call = (
        random.choice(TEXTS),
        {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"n": 1.10}'}},
    )
    if random.random() < 0.03:
        return {"content": text}
    return random.choice(
        [
            {"role": random.choice(["user", "assistant", "developer", "thinking"]), "content": text},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "assistant", "content": text, "reasoning_content": "hm"},
            {"role": "tool", "tool_call_id": "1", "content": text},
        ]
    )


def spread(prefix, middle, history):
    return {key.replace(".message.", middle): value for key, value in loop.spread(prefix, history)}


OPENINFERENCE = {"openinference.span.kind": "LLM"}
EMITTERS = {
    "standard": (in_parts, lambda history, dumps: {names.INPUT_MESSAGES: dumps(history)}),
    "flat": (flat, lambda history, dumps: {names.INPUT_MESSAGES: dumps(history)}),
    "OpenInference": (
        flat,
        lambda history, dumps: (
            OPENINFERENCE
            | {"input.value": dumps({"messages": history, "model": "m", "system": "Be brief."})}
            | spread("llm.input_messages", ".message.", history)
        ),
    ),
    "OpenInference, no dump": (
        flat,
        lambda history, _: OPENINFERENCE | spread("llm.input_messages", ".message.", history),
    ),
    "OpenLLMetry": (flat, lambda history, _: spread("gen_ai.prompt", ".", history)),
    "Vercel": (flat, lambda history, dumps: {"ai.prompt.messages": dumps(history)}),
    "Langfuse": (
        flat,
        lambda history, dumps: {
            "langfuse.observation.type": "generation",
            "langfuse.observation.input": dumps(history),
        },
    ),
    "ADK": (
        flat,
        lambda history, dumps: {"gcp.vertex.agent.llm_request": dumps({"model": "m", "contents": history})},
    ),
}


def calls(random, emitter):
    """Mostly the history grows. Sometimes it is edited, cut short, or ends in what is no message."""
    (new_message, attributes), history = EMITTERS[emitter], []
    dumps = random.choice(
        [
            json.dumps,
            lambda value: json.dumps(value, separators=(",", ":")),
            lambda value: json.dumps(value, indent=1),
        ]
    )
    history.append(
        {"role": random.choice(["user", "developer"]), "content": "word " * 2200}
        if new_message is flat
        else {"role": "user", "parts": [{"type": "text", "content": "word " * 2200}]}
    )
    for _ in range(10):
        history = history + [new_message(random) for _ in range(random.randint(0, 3))]
        step = random.choice([*["on"] * 8, "edit", "cut", "junk"])
        if step == "edit":
            history[-1] = history[-1] | {"name": "edited"}
        sent = attributes([*history, {"no": "message"}] if step == "junk" else history, dumps)
        yield {
            key: value[:-9] if step == "cut" and len(value) > 11_000 else value for key, value in sent.items()
        }


@pytest.mark.parametrize("emitter", EMITTERS)
@settings(max_examples=40)
@given(seed=st.integers())
def test_a_call_comes_out_as_it_would_afresh(emitter, seed):
    random = Random(seed)
    options = {
        "spelling": random.choice(["canonical", "semconv"]),
        "strip_nulls": random.choice(["envelope", "envelope", "all"]),
        "split_tool_results": random.random() < 0.2,
        "remove_originals": random.random() < 0.3,
    }

    def processors(name):
        return Normalize(NormalizeSettings(**options), Host(name)), Redact(RedactSettings(), Host(name))

    labels = f"remembering {emitter} {seed}", f"afresh {emitter} {seed}"
    remembering, afresh = map(processors, labels)
    for attributes in calls(random, emitter):
        (result,) = items_of(
            "traces", run(traces(span(attributes=attributes, trace_id=b"t" * 16)), *remembering)
        )
        (expected,) = items_of("traces", run(traces(span(attributes=attributes)), *afresh))
        assert result.attributes == expected.attributes
    for metric in ("rewrites_total", "redactions_total"):
        assert by_labels(metric, labels[0]) == by_labels(metric, labels[1])


@pytest.mark.parametrize("key", [names.SYSTEM_INSTRUCTIONS, names.TOOL_DEFINITIONS])
def test_instructions_and_tools_are_masked_and_counted_alike_on_every_call(key, monkeypatch):
    scanned, redact_string = [], repeated.redact_string
    monkeypatch.setattr(repeated, "redact_string", lambda *given: scanned.append(1) or redact_string(*given))
    processors = Normalize(NormalizeSettings(), Host(key)), Redact(RedactSettings(), Host(key))
    for ending in ("nobody", "ann@shop.example", "nobody else") * 5:
        sent = json.dumps([{"type": "text", "name": "f", "content": "word " * 2200 + ending}])
        (result,) = items_of("traces", run(traces(span(attributes={key: sent})), *processors))
        assert result.attributes[0].value.string_value == sent.replace("ann@shop.example", "[REDACTED:email]")
    assert sum(by_labels("redactions_total", key).values()) == 5
    assert len(scanned) == 3


TOOL_EMITTERS = {
    "OpenInference": lambda number, name, schema: {
        f"llm.tools.{number}.tool.json_schema": f'{{"function": {{"name": "{name}", "parameters": {schema}}}}}'
    },
    "OpenLLMetry": lambda number, name, schema: {
        f"llm.request.functions.{number}.name": name,
        f"llm.request.functions.{number}.parameters": schema,
    },
}


@pytest.mark.parametrize("emitter", TOOL_EMITTERS)
@settings(max_examples=20)
@given(seed=st.integers(), remove_originals=st.booleans())
def test_tools_come_out_as_they_would_afresh(emitter, seed, remove_originals):
    random, labels = Random(seed), [f"{each} tools {emitter} {seed}" for each in ("remembered", "fresh")]
    remembering, afresh = (
        Normalize(NormalizeSettings(remove_originals=remove_originals), Host(label)) for label in labels
    )
    schema = json.dumps({"type": "object", "description": "word " * 200, "default": None})
    tools = [(f"tool{number}", schema) for number in range(5)]
    for _ in range(12):
        if random.random() < 0.4:
            tools.append(("more", random.choice([schema, schema[:-5]])))
        if random.random() < 0.2:
            del tools[random.choice([0, -1])]
            tools.append(("other", schema))
        attributes = dict(OPENINFERENCE)
        for number, tool in enumerate(tools):
            attributes |= TOOL_EMITTERS[emitter](number, *tool)
        (result,) = items_of(
            "traces", run(traces(span(attributes=attributes, trace_id=b"t" * 16)), remembering)
        )
        (expected,) = items_of("traces", run(traces(span(attributes=attributes)), afresh))
        assert result.attributes == expected.attributes
        assert names.TOOL_DEFINITIONS in [attribute.key for attribute in result.attributes]
    assert by_labels("dialect_failures_total", labels[0]) == by_labels("dialect_failures_total", labels[1])


@pytest.mark.parametrize("emitter", EMITTERS)
def test_work_is_remembered(emitter, monkeypatch):
    found, start = [], recall.Recall.start
    monkeypatch.setattr(recall.Recall, "start", lambda self: found.append(start(self)) or found[-1])
    normalize = Normalize(NormalizeSettings(), Host("remembered"))
    for attributes in calls(Random(3), emitter):
        run(traces(span(attributes=attributes, trace_id=b"t" * 16)), normalize)
    assert sum(map(bool, found)) >= 2


def test_the_memory_is_bounded_and_keeps_what_is_in_use():
    memory = prefixes.PrefixMemory(max_bytes=100_000, most_per_key=2)
    for number in range(1000):
        for key in (number, "busy"):
            memory.add(key, prefixes.Prefix.of(b"text", 4, number, weight=1000))
    assert [each.value for each in memory.starting("busy", b"text and more")] == [998, 999]
    assert 10 < sum(any(memory.starting(number, b"text")) for number in range(1000)) <= 50
