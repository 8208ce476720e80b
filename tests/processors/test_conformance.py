"""What every transform owes. One that is added to the registry fails here until it has settings below."""

from random import Random

import pytest

from genai_collector.component.host import Host
from genai_collector.component.interfaces import Transform
from genai_collector.component.registry import REGISTRY, factory_of
from genai_collector.config.convert import convert
from genai_collector.otlp import splitting
from genai_collector.otlp.batch import Batch
from genai_collector.otlp.codec.wire import delimited
from genai_collector.otlp.signals import SIGNALS, TRACES
from genai_collector.runtime.chain import Chain
from tests.processors.harness import captured, run
from tests.support.arbitrary import fill, nested, request_with
from tests.support.otlp import BEFORE, MESSAGES, items_of, span, traces

SETTINGS = {
    "normalize": {},
    "redact": {},
    "limit": {"max_attribute_bytes": 100},
    "usage": {},
    "python": {"function": "builtins:id"},
    "attributes": {"actions": [{"key": "event.name", "action": "convert", "converted_type": "string"}]},
    "resource": {"attributes": [{"key": "absent", "action": "delete"}]},
    "resourcedetection": {"detectors": []},
    "resource_detection": {"detectors": []},
    "filter": {
        "trace_conditions": ['span.attributes["input.value"] == 1'],
        "metric_conditions": ["datapoint.flags > 9"],
    },
    "transform": {
        "trace_statements": ['set(span.name, "x") where IsMatch(span.attributes["event.name"], "y")']
    },
    "probabilistic_sampler": {"sampling_percentage": 100, "fail_closed": False},
}
TRANSFORMS = [
    kind for kind in REGISTRY["processors"] if issubclass(factory_of("processors", kind).load(), Transform)
]


@pytest.fixture(params=TRANSFORMS)
def kind(request):
    return request.param


def build(kind):
    factory = factory_of("processors", kind)
    return factory.load()(convert(factory.settings, SETTINGS[kind], kind, []), Host(kind))


def test_a_request_with_nothing_to_do_keeps_its_bytes(kind):
    if kind == "probabilistic_sampler":
        pytest.skip("it marks every span that it keeps")
    data = traces(span("GET /", {"http.route": "/"}))
    assert run(data, build(kind)) is data


def test_any_valid_request_stays_valid_and_is_counted_truly(kind):
    processor = build(kind)
    for signal in map(SIGNALS.get, factory_of("processors", kind).signals):
        for seed in range(25):
            batch = Batch(
                signal, splitting.counted(signal, fill(Random(seed), signal.request()).SerializeToString())
            )
            processor.apply(batch)
            result = batch.close()
            signal.request.FromString(result.data)
            assert splitting.counted(signal, result.data) == result


@pytest.mark.parametrize(
    "key", [MESSAGES, "event.name", "gen_ai.system", "gen_ai.usage.input_tokens", "input.value"]
)
def test_a_very_deep_value_raises_nothing(kind, key):
    result = run(
        request_with((b"gen_ai.operation.name", b"\x0a\x04chat"), (key.encode(), nested(3000))), build(kind)
    )
    assert splitting.counted(TRACES, result).items == 1


def test_fields_of_a_later_otlp_release_survive(kind):
    unknown = delimited(b"\xfa\x07", b"from the future")
    chat = span(attributes={MESSAGES: BEFORE, "to": "ann@shop.example"}).SerializeToString() + unknown
    data = delimited(b"\x0a", delimited(b"\x12", delimited(b"\x12", chat) + unknown) + unknown) + unknown
    assert run(data, build(kind)).count(unknown) == 4


def test_a_record_comes_out_the_same_in_any_batch(kind):
    for signal, data in captured("openinference-openai-0.1.81"):
        halves = (
            splitting.halve(SIGNALS[signal], payload)
            if (payload := splitting.counted(SIGNALS[signal], data)).items > 1
            else [payload]
        )
        apart = [
            item for half in halves for item in items_of(signal, run(half.data, build(kind), signal=signal))
        ]
        assert apart == items_of(signal, run(data, build(kind), signal=signal))


def test_a_record_that_it_raises_on_is_passed_unless_it_guards_content(kind, monkeypatch):
    processor = build(kind)
    apply = processor.apply
    monkeypatch.setattr(
        processor, "apply", lambda batch: 1 / 0 if b"poison" in batch.payload.data else apply(batch)
    )
    payload = splitting.counted(TRACES, traces(span("a"), span("poison"), span("b")))
    result = Chain("traces", TRACES, [kind], {kind: processor}).run(payload)
    expected = ["a", "b"] if kind == "redact" else ["a", "poison", "b"]
    assert ([each.name for each in items_of("traces", result.data)], result.items) == (
        expected,
        len(expected),
    )
