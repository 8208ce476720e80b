"""The Go Collector's processors, against its recorded answers and where we differ."""

import json
import platform
import socket
from pathlib import Path

import pytest

from genai_collector.component.errors import PermanentError
from genai_collector.config.errors import ConfigError
from genai_collector.otlp import splitting
from genai_collector.otlp.batch import Batch
from genai_collector.otlp.signals import TRACES
from genai_collector.ottl import program
from tests.collector_components import cases
from tests.collector_components.harness import build, process
from tests.support.otlp import attributes_of, items_of, span, traces

RECORDED = json.loads((Path(__file__).parents[1] / "data/go_collector_answers.json").read_text())


def transformed(statements, attributes=None, **settings):
    data = traces(span("a", attributes))
    return attributes_of(
        items_of(
            "traces", process("traces", "transform", {"trace_statements": statements, **settings}, data)
        )[0]
    )


def resource_of(data):
    return attributes_of(TRACES.request.FromString(data).resource_spans[0].resource)


def test_outputs_equal_the_go_collectors_recorded_ones():
    assert len(RECORDED) > 400
    for seed, expected in RECORDED.items():
        signal, kind, settings, data = cases.case(int(seed))
        assert cases.digest(signal, process(signal, kind, settings, data)) == expected, (seed, settings)


def test_ruling_a_record_out_by_its_bytes_changes_no_result(monkeypatch):
    generated = [
        case for seed in range(2000, 2400) if (case := cases.case(seed))[1] in ("filter", "transform")
    ]
    quick = [cases.comparable(case[0], process(*case)) for case in generated]
    monkeypatch.setattr(program, "_markers", lambda _: None)
    assert [cases.comparable(case[0], process(*case)) for case in generated] == quick


@pytest.mark.parametrize(
    "condition",
    [
        'span.name == "GET /health"',
        'IsMatch(span.name, "^GET /health")',
        'span.attributes["probe"] != nil and span.kind == 2',
    ],
)
def test_a_span_that_cannot_match_stays_closed(condition):
    data = traces(span("chat"), span("GET /health", {"probe": 1}, kind=2))
    batch = Batch(TRACES, splitting.counted(TRACES, data))
    build("filter", {"trace_conditions": [condition]}).apply(batch)
    assert [(record.name, record.dropped) for record in batch.opened()] == [("GET /health", True)]


def test_large_numbers_and_key_order_are_kept():
    text = '{"z":9007199254740993,"a":1}'
    statements = [
        'set(span.cache, ParseJSON(span.attributes["in"]))',
        'set(span.attributes["out"], String(span.cache))',
    ]
    assert transformed(statements, {"in": text})["out"] == text


def test_error_modes(caplog):
    statements = ['set(span.attributes["b"], Double(span.attributes["a"]))', 'set(span.attributes["c"], 1)']
    assert transformed(statements, {"a": "private"}, error_mode="silent") == {"a": "private", "c": 1}
    assert caplog.text == ""
    assert transformed(statements, {"a": "private"})["c"] == 1
    assert "statement 1" in caplog.text
    assert "private" not in caplog.text
    with pytest.raises(PermanentError, match="statement 1: this value cannot be a number"):
        transformed(statements, {"a": "private"}, error_mode="propagate")


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        (
            "set(span.name, UserAgent(span.name))",
            "the converter UserAgent is not supported here, at character 16",
        ),
        ("set(span.nam, 1)", "the path span.nam is not supported in the span context, at character 5"),
        ("scale_metric(span.name)", "the editor scale_metric is not supported here, at character 1"),
        ("set(span.name, log.body)", "log.body cannot be used in the span context, at character 16"),
        ("set(span.name, SPAN_KIND_X)", "the enum SPAN_KIND_X is not known, at character 16"),
        ('set(span.name, "a") where span.name', "expected a comparison"),
        ("set(span.name)", "set: missing a required argument: 'value'"),
        ('replace_pattern(span.name, "(?=a)", "")', "not valid RE2: invalid perl operator, at character 28"),
        (r'set(span.name, "\d")', "an escape is not valid"),
        ("set(span.name, Map((x) => x))", "lambdas are not supported, at character 24"),
        ('set(span.name, "a"', "the statement ends too early"),
        ('set(name, "a")', "no path names a context"),
        ('__import__("os")', "this is not a valid statement, at character 1"),
    ],
)
def test_what_is_not_supported_is_refused_by_name_and_position(statement, complaint):
    with pytest.raises(ConfigError) as refusal:
        build("transform", {"trace_statements": [statement]})
    assert complaint in str(refusal.value)


def test_the_older_filters_by_name():
    settings = {"spans": {"exclude": {"match_type": "regexp", "span_names": ["^GET /he"]}}}
    result = process("traces", "filter", settings, traces(span("GET /health"), span("chat")))
    assert [each.name for each in items_of("traces", result)] == ["chat"]


def test_resource_detection(monkeypatch):
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "team=a%20b, service.name=other,os.type=mine")
    settings = {"detectors": ["env", "system"], "system": {"hostname_sources": ["os"]}}
    found = {"team": "a b", "service.name": "other", "os.type": "mine", "host.name": socket.gethostname()}
    assert resource_of(process("traces", "resourcedetection", settings, traces(span()))) == found
    settings |= {"detectors": ["system", "env"], "override": False}
    found |= {"service.name": "shop", "os.type": platform.system().lower()}
    assert resource_of(process("traces", "resourcedetection", settings, traces(span()))) == found
