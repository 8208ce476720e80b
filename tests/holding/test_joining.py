"""Messages that came as log records, put on their spans."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genai_collector.config.errors import ConfigError
from genai_collector.config.model import build_config
from genai_collector.genai import names
from tests.dialects import facts
from tests.dialects.harness import MANIFEST, parsed, requests_of
from tests.holding.harness import child, config_for, message_event, model_call, new_id, outputs, spans_out
from tests.support.collector import pipeline
from tests.support.otlp import BEFORE, attributes_of, items_of, logs, traces

JOINING = {"normalize": {}, "join_logs": {}}
WITH_LOGS = [name for name in MANIFEST if any(signal == "logs" for signal, _ in requests_of(name))]

# These emitters put the messages on the span too, and such a span is neither kept waiting nor overwritten.
NOT_JOINED = {
    ("google-adk-2.17.1-latest", "logs"): ["user.media.1"],
    ("google-adk-2.17.1-latest", "traces"): ["user.media.1"],
    ("openlit-1.45.0", "traces"): ["tools.0.description", "tools.1.description"],
}


def texts(span, key=names.INPUT_MESSAGES):
    return [part["content"] for message in parsed(span).get(key, ()) for part in message["parts"]]


@pytest.mark.parametrize("capture", WITH_LOGS)
@pytest.mark.parametrize("first", ["logs", "traces"])
def test_a_capture_reaches_its_score_on_spans_alone(capture, first):
    requests = sorted(requests_of(capture), key=lambda request: request[0] != first)
    results = outputs(JOINING, requests)
    items = {
        signal: [each for data in results[signal] for each in items_of(signal, data)] for signal in results
    }
    assert facts.misses_among(items["traces"], capture) == sorted(
        facts.misses(capture) + NOT_JOINED.get((capture, first), []), key=facts.facts_of(capture).index
    )
    for signal, out in items.items():
        assert len(out) == sum(len(items_of(signal, data)) for kind, data in requests if kind == signal)
    for span in map(parsed, items["traces"]):
        for key in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES):
            assert len(set(map(repr, span.get(key, ())))) == len(span.get(key, ()))


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["yes", "no"]), min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_messages_come_in_order_and_once_however_they_are_split_repeated_and_shuffled(words, random):
    call = model_call()
    events = [message_event(call, "user", word, time) for time, word in enumerate(words, 1)]
    events.append(message_event(call, "choice", "done", 99))
    cut = random.randrange(len(events))
    requests = [("logs", logs(*part)) for part in (events[:cut], events[cut:]) if part] * random.randint(1, 2)
    requests.append(("traces", traces(call)))
    random.shuffle(requests)
    (span,) = spans_out(JOINING, requests)
    assert (texts(span), texts(span, names.OUTPUT_MESSAGES)) == (words, ["done"])


def test_equal_messages_of_the_same_moment_are_both_kept():
    call = model_call()
    events = [message_event(call, "user", word, 5) for word in ("yes", "no", "yes")]
    (span,) = spans_out(JOINING, [("traces", traces(call)), *[("logs", logs(*events))] * 2])
    assert texts(span) == ["yes", "no", "yes"]


@pytest.mark.parametrize("order", ["redact limit join_logs", "join_logs redact limit"])
def test_what_is_joined_passes_through_redact_and_limit_wherever_they_stand(start_collector, backend, order):
    known = {"redact": {}, "limit": {"max_attribute_bytes": 2000}, "join_logs": {}}
    config = config_for(backend, {"normalize": {}} | {name: known[name] for name in order.split()})
    config["service"]["pipelines"]["logs"] = config["service"]["pipelines"]["logs"] | {
        "processors": list(JOINING)
    }
    collector, call = start_collector(config=config), model_call()
    events = [message_event(call, "user", "words " * 200 + "ann@shop.example", time) for time in range(1, 6)]
    collector.send(logs(*events, message_event(call, "choice", "write to ann@shop.example", 9)), "logs")
    collector.send(traces(call))
    (span,) = backend.wait_for(1)
    assert b"ann@" not in span.SerializeToString()
    assert 500 < len(attributes_of(span)[names.INPUT_MESSAGES].encode()) <= 2000


def test_only_a_model_call_that_lacks_content_waits_and_not_for_ever(start_collector, backend):
    collector = start_collector(config=config_for(backend, JOINING | {"join_logs": {"max_wait": "3s"}}))
    collector.send(
        traces(
            model_call(name="empty"),
            model_call(name="full", attributes={names.INPUT_MESSAGES: BEFORE}),
            model_call(name="embeddings", attributes={names.OPERATION_NAME: "embeddings"}),
            model_call(name="tool", attributes={names.OPERATION_NAME: "execute_tool"}),
            child(new_id(), "plain"),
        )
    )
    assert [each.name for each in backend.wait_for(5)] == ["full", "embeddings", "tool", "plain", "empty"]
    assert collector.metric("genai_collector_join_logs_spans_total", result="nothing") == 1


@pytest.mark.parametrize("first", ["logs", "traces"])
def test_a_join_outlives_kill_9(start_collector, backend, first):
    collector = start_collector(config=config_for(backend, JOINING | {"join_logs": {"max_wait": "10m"}}))
    call = model_call()
    requests = {
        "traces": traces(call),
        "logs": logs(message_event(call, "user", "hi"), message_event(call, "choice", "ho")),
    }
    collector.send(requests.pop(first), first)
    collector.kill()
    collector.start()
    for kind, request in requests.items():
        collector.send(request, kind)
    assert texts(backend.wait_for(1)[0]) == ["hi"]
    assert len(backend.wait_for(2, "logs")) >= 2


def test_a_waiting_span_leaves_at_shutdown(start_collector, backend):
    collector = start_collector("--export", backend.http_url, "--join-logs", "--only-genai")
    collector.send(traces(model_call()))
    assert collector.stop() == 0
    assert backend.names() == ["chat"]


@pytest.mark.parametrize(
    ("processors", "signals", "problem"),
    [
        (JOINING, ["traces"], "a logs pipeline"),
        ({"join_logs": {}}, ["traces", "logs"], "list normalize before it"),
    ],
)
def test_a_pipeline_in_which_nothing_could_be_joined_is_refused(processors, signals, problem):
    with pytest.raises(ConfigError, match=problem):
        build_config(pipeline({"debug": {}}, processors=processors, signals=signals))
