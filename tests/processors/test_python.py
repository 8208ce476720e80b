import json
import sys

import pytest

from genai_collector.component.host import Host
from genai_collector.config.errors import ConfigError
from genai_collector.genai import names
from genai_collector.processors.python import PythonSettings
from genai_collector.processors.python.processor import PythonFunction
from tests.processors.harness import message, normalize, processed, run, text
from tests.support.metrics import total
from tests.support.otlp import MESSAGES, attributes_of, items_of, span, traces

HELLO = [message("user", text("a private word"))]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def load(*lines, function="users_module:edit", start="def edit(span):", **options):
        (tmp_path / "users_module.py").write_text("\n    ".join((start, *lines)))
        return PythonFunction(PythonSettings(function, str(tmp_path), **options), Host("python"))

    yield load
    sys.modules.pop("users_module", None)


@pytest.mark.parametrize("encode", [json.dumps, list])
def test_edits_in_place_are_written_in_the_encoding_that_came(load, encode):
    function = load("span.input_messages[0]['parts'][0]['content'] = 'edited'")
    result = processed({MESSAGES: encode(HELLO)}, function)[MESSAGES]
    assert (result if encode is list else json.loads(result)) == [message("user", text("edited"))]
    assert total("python_spans_total", result="edited") == 1


def test_names_attributes_and_absent_lists_can_be_edited(load):
    function = load(
        "span.name = span.resource['service.name'] + span.span_id",
        "del span.attributes['gen_ai.old']",
        "span.attributes['tags'].append('b')",
        "span.system_instructions.append({'type': 'text'})",
        "span.output_messages = []",
    )
    request = traces(span(attributes={"gen_ai.old": 1, "tags": ["a"]}, span_id=b"\1" * 8))
    (result,) = items_of("traces", run(request, function))
    assert result.name == "shop" + "01" * 8
    assert attributes_of(result) == {
        "tags": ["a", "b"],
        names.SYSTEM_INSTRUCTIONS: '[{"type":"text"}]',
        names.OUTPUT_MESSAGES: "[]",
    }


def test_reading_changes_no_bytes(load):
    request = traces(
        span(attributes={MESSAGES: json.dumps(HELLO, indent=2), names.OUTPUT_MESSAGES: '[{"cut'})
    )
    assert run(request, load("assert span.input_messages and not span.output_messages")) == request
    assert total("python_spans_total", result="unchanged") == 1


def test_only_genai_spans_are_given_to_it(load):
    request = traces(span("model", {MESSAGES: "[]"}), span("http", {"url.full": "https://api.openai.com"}))
    assert [each.name for each in items_of("traces", run(request, normalize(), load("span.drop()")))] == [
        "http"
    ]


@pytest.mark.parametrize(
    "mistake",
    ["raise ValueError(repr(before))", "span.attributes['x'] = object()", "span.name = 1", "exit()"],
)
def test_a_failure_undoes_the_edits_and_is_logged_once_without_content(load, caplog, mistake):
    function = load("before = span.input_messages.pop()", "span.attributes['new'] = 1", mistake)
    request = traces(*[span(attributes={MESSAGES: json.dumps(HELLO)})] * 2)
    assert run(request, function) == request
    assert total("python_spans_total", result="failed") == 2
    assert len(caplog.records) == 1
    assert "private" not in caplog.text


def test_a_failure_can_drop_the_span(load, caplog):
    assert (
        items_of("traces", run(traces(span(attributes={MESSAGES: "[]"})), load("1 / 0", on_error="drop")))
        == []
    )
    assert "users_module.py:2" in caplog.text


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"function": "users_module"}, "module:function"),
        ({"function": "absent_module:edit"}, "set path"),
        ({"function": "users_module:edti"}, "did you mean 'edit'"),
        ({"start": "def edit(:"}, "SyntaxError"),
        ({"start": "async def edit(span):"}, "not async"),
        ({"start": "def edit():"}, "one argument"),
    ],
)
def test_unusable_settings(load, options, complaint):
    with pytest.raises(ConfigError, match=complaint):
        load("pass", **options)
