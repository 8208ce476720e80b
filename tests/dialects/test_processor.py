"""The settings of `normalize`, the types of span attributes, and its limits."""

import json
import time
from typing import get_args

import pytest

from genai_collector.genai import names
from genai_collector.genai.dialects import DialectName, vercel
from genai_collector.genai.extraction.dialect_set import DIALECTS, DialectSet
from genai_collector.genai.rules.rewriter import Rewriter
from genai_collector.processors.normalize import NormalizeSettings, plan
from tests.dialects import test_uncaptured
from tests.dialects.harness import (
    MANIFEST,
    converted,
    event,
    message,
    normalize,
    normalized_span,
    parsed,
    requests_of,
    thinking,
)
from tests.dialects.test_reports import CASES as REPORTS
from tests.dialects.test_reports import request_of
from tests.support.collector import pipeline
from tests.support.metrics import by_labels
from tests.support.net import eventually
from tests.support.otlp import attributes_of, items_of, key_values, span, traces

PROMPT = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "a"}


def counted(metric, processor):
    return by_labels(f"dialect_{metric}_total", processor)


@pytest.mark.parametrize(
    ("key", "sent", "expected"),
    [
        (names.INPUT_TOKENS, "412", 412),
        (names.OUTPUT_TOKENS, 96.0, 96),
        (names.OUTPUT_TOKENS, 1.5, 1.5),
        (names.OUTPUT_TOKENS, "many", "many"),
        (names.OUTPUT_TOKENS, True, True),
        (names.COST_USD, "0.25", 0.25),
        (names.COST_USD, 1, 1.0),
        (names.COST_USD, "NaN", "NaN"),
        (names.CONVERSATION_ID, 7, "7"),
        (names.FINISH_REASONS, '["stop", "length"]', ["stop", "length"]),
        (names.FINISH_REASONS, "('stop',)", ["stop"]),
        (names.FINISH_REASONS, "stop", ["stop"]),
        (names.FINISH_REASONS, '["sto', '["sto'),
        (names.TOOL_CALL_ARGUMENTS, {"a": None}, '{"a":null}'),
        (names.TERMINATION_REASON, "awaiting_user", "awaiting_user"),
    ],
)
def test_types(key, sent, expected):
    result = converted({names.OPERATION_NAME: "chat", key: sent}, remove_originals=True)[key]
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("attributes", "name"),
    [
        ({"llm.request.type": "chat", "gen_ai.system": "OpenAI"}, "chat openai"),
        ({names.OPERATION_NAME: "execute_tool", names.TOOL_NAME: "f"}, "execute_tool f"),
        ({names.OPERATION_NAME: "invoke_agent", names.AGENT_NAME: "desk"}, "invoke_agent desk"),
        ({names.OPERATION_NAME: "invoke_agent"}, "call"),
        ({names.OPERATION_NAME: "embeddings", names.PROVIDER_NAME: "openai"}, "call"),
    ],
)
def test_spans_are_renamed_only_when_asked(attributes, name):
    assert normalized_span(attributes, rename_spans=True).name == name
    assert normalized_span(attributes).name == "call"


def test_the_emitters_own_values_are_not_contradicted_and_what_differs_is_not_removed():
    attributes = PROMPT | {names.INPUT_TOKENS: 5, "gen_ai.usage.prompt_tokens": 6}
    history = [message("user", "b")]
    result = converted(attributes | {names.INPUT_MESSAGES: json.dumps(history)}, remove_originals=True)
    assert result == attributes | {names.INPUT_MESSAGES: history}


def test_originals_that_the_standard_keys_repeat_are_removed():
    history = [message("user", "a"), message("assistant", "b")]
    repeated = PROMPT | {"gen_ai.usage.prompt_tokens": "5"}
    result = converted(
        repeated | {names.INPUT_TOKENS: 5, names.INPUT_MESSAGES: json.dumps(history)}, remove_originals=True
    )
    assert result == {names.INPUT_TOKENS: 5, names.INPUT_MESSAGES: history}


def test_a_gathered_event_loses_its_content_and_stays():
    events = [event("gen_ai.user.message", {"content": "a", "seen": True})]
    (kept,) = normalized_span({}, events=events, remove_originals=True).events
    assert (kept.name, attributes_of(kept)) == ("gen_ai.user.message", {"seen": True})


@pytest.mark.parametrize(
    "settings", [{"dialects": []}, {"dialects": ["vercel"]}, {"exclude_dialects": ["openllmetry"]}]
)
def test_a_dialect_can_be_switched_off(settings):
    request = traces(span(attributes=PROMPT))
    assert normalize("traces", request, **settings) == request != normalize("traces", request)


def test_every_dialect_can_be_named_and_is_counted():
    for capture in MANIFEST:
        for signal, data in requests_of(capture):
            normalize(signal, data, name="all")
    assert {dialect.name for dialect in DIALECTS} == set(get_args(DialectName))
    for case in REPORTS:
        normalize(*request_of(case), name="all")
    for dialect in test_uncaptured.CASES:
        normalize("traces", test_uncaptured.request_of_dialect(dialect), name="all")
    assert {name for (name,) in counted("conversions", "all")} == {
        dialect.name for dialect in DIALECTS if dialect.read or dialect.aliases or dialect.request
    }


def test_mappings():
    mappings = {
        "app.question": names.INPUT_MESSAGES,
        "app.answer": names.OUTPUT_MESSAGES,
        "app.tokens": names.INPUT_TOKENS,
        "app.model": names.REQUEST_MODEL,
        "app.vendor": "gen_ai.system",
        names.PROVIDER_NAME: "app.provider",
    }
    attributes = {
        "app.question": "a",
        "app.answer": '{"role": "assistant", "reasoning_content": "b"}',
        "app.tokens": "7",
        "app.vendor": "xai",
    }
    assert converted(attributes, mappings=mappings, remove_originals=True) == {
        names.INPUT_MESSAGES: [message("user", "a")],
        names.OUTPUT_MESSAGES: [message("assistant", thinking("b"))],
        names.INPUT_TOKENS: 7,
        names.PROVIDER_NAME: "x_ai",
        "app.provider": "x_ai",
    }
    both = {"app.model": "mine", names.REQUEST_MODEL: "theirs"}
    assert converted(both, mappings=mappings, remove_originals=True) == both


def test_mappings_cannot_chain():
    with pytest.raises(ValueError, match="'b'"):
        NormalizeSettings(mappings={"a": "b", "b": "c"})


def test_a_converter_that_fails_leaves_its_span_as_it_came(monkeypatch):
    def fail(reading):
        raise KeyError

    monkeypatch.setattr(vercel, "_read_answer", fail)
    spans = [span(attributes={"ai.model.id": "m", "ai.response.text": "a"}), span(attributes=PROMPT)]
    failed, other = items_of(
        "traces", normalize("traces", traces(*spans), name="fail", remove_originals=True)
    )
    assert failed == spans[0]
    assert parsed(other) == {names.INPUT_MESSAGES: [message("user", "a")]}
    assert counted("failures", "fail") == {("vercel", "error"): 1}
    assert counted("conversions", "fail") == {("openllmetry",): 1}


def test_an_attribute_that_was_cut_stays_and_the_rest_is_read():
    cut = {"ai.prompt.messages": '[{"role": "us'}
    request = traces(span(attributes=cut | {"ai.model.id": "m"}))
    (result,) = items_of("traces", normalize("traces", request, name="cut", remove_originals=True))
    assert parsed(result) == cut | {names.REQUEST_MODEL: "m"}
    assert counted("failures", "cut") == {("vercel", "truncated"): 1}


def test_repeated_keys_keep_their_own_values():
    def history(content, kind):
        return [message("user", {"type": kind, "content": content})]

    sent = span(attributes={names.INPUT_MESSAGES: history("a", "reasoning"), "gen_ai.system": "first"})
    sent.attributes.extend(
        key_values({names.INPUT_MESSAGES: history("b", "reasoning"), "gen_ai.system": "last"})
    )
    (result,) = items_of("traces", normalize("traces", traces(sent), remove_originals=True))
    assert list(result.attributes) == [
        *key_values({names.INPUT_MESSAGES: history("a", "thinking"), "gen_ai.system": "first"}),
        *key_values({names.INPUT_MESSAGES: history("b", "thinking"), "gen_ai.system": "last"}),
        *key_values({names.PROVIDER_NAME: "last"}),
    ]


def test_a_huge_index_only_sorts():
    attributes = {
        f"llm.input_messages.{index}.message.content": str(index) for index in (10**25, 999999999, 3)
    }
    assert converted(attributes)[names.INPUT_MESSAGES] == [
        message("user", str(n)) for n in (3, 999999999, 10**25)
    ]


def _indexed(pattern):
    return lambda count: span(attributes={pattern.format(n): f"value {n}" for n in range(count)})


def _repeated(count):
    sent = span()
    sent.attributes.extend(key_values({names.INPUT_MESSAGES: '[{"role":"user","content":"a"}]'}) * count)
    return sent


@pytest.mark.parametrize(
    "build",
    [
        _indexed("llm.input_messages.{}.message.content"),
        _indexed("llm.input_messages.0.message.contents.0.{}.url"),
        _indexed("gen_ai.completion.{}.function_call.name"),
        _repeated,
        lambda count: span(events=[event("gen_ai.user.message", {"content": str(n)}) for n in range(count)]),
    ],
)
def test_time_grows_with_the_input_and_no_faster(build):
    def seconds(count):
        request, started = traces(build(count)), time.process_time()
        assert normalize("traces", request, remove_originals=True) != request
        return time.process_time() - started

    # Sixteen times the input would take 256 times as long in a quadratic step.
    assert seconds(8000) < 80 * seconds(500)


def test_the_cache_of_plans_is_bounded():
    plans = plan.Plans(DialectSet([], {}, Rewriter(), False))
    for number in range(10_000):
        assert plans[(str(number),)] is plans[(str(number),)]
    assert len(plans) < 10_000
    for number in range(40):
        plans[(f"{number:1000000}",)]
    assert sum(len(key) for (key,) in plans) <= plan.MAX_BYTES


def test_settings_come_from_the_config_file(start_collector, backend):
    settings = {
        "remove_originals": True,
        "dialects": ["openllmetry"],
        "mappings": {"app.model": names.REQUEST_MODEL},
    }
    collector = start_collector(
        config=pipeline({"otlp_http": {"endpoint": backend.http_url}}, processors={"normalize": settings})
    )
    collector.send(traces(span(attributes=PROMPT | {"app.model": "m"})))
    (result,) = eventually(backend.items)
    assert parsed(result) == {names.REQUEST_MODEL: "m", names.INPUT_MESSAGES: [message("user", "a")]}
    assert collector.metric("genai_collector_dialect_conversions_total", dialect="openllmetry") == 1


@pytest.mark.parametrize("city", ["Dubai.", "Paris."])
@pytest.mark.parametrize(
    ("key", "shape"),
    [
        ("request_data", '{"model":"m","messages":[{"role":"user","content":"%s"}]}'),
        (
            "all_messages_events",
            '[{"event.name":"gen\\u005fai\\u002euser.message","role":"user","content":"%s"}]',
        ),
        ("gcp.vertex.agent.llm_request", '{"contents":[{"role":"user","parts":[{"text":"%s"}]}]}'),
    ],
)
def test_whether_a_span_is_converted_does_not_depend_on_its_prompt(key, shape, city):
    assert converted({key: shape % city})[names.INPUT_MESSAGES] == [message("user", city)]
