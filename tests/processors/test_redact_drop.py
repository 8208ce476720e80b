"""The drop mode."""

import json

import pytest
from google.protobuf.descriptor import FieldDescriptor

from genai_collector.genai import names
from genai_collector.otlp.signals import SIGNALS
from tests.processors.harness import CAPTURE_NAMES, TRUTH, captured, message, normalize, processed, run, text
from tests.processors.test_redact import redact
from tests.support.otlp import CAPTURES, MESSAGES, attributes_of, items_of, key_values, logs, span, traces

DROP = redact(mode="drop")
GONE = "[REDACTED]"
MARKER = "my Zqxv diagnosis"
# A call's id and its cost are structure.
FACTS = [fact for name, fact in TRUTH["facts"].items() if not name.endswith((".id", "cost"))]
FRAGMENTS = [
    "archivist",
    "drawer",
    "catalogue",
    "Moonwort",
    "vault://",
    "C-14",
    "freezing",
    "packet-front",
    "until dawn",
]


def planted(message, depth=0):
    """Puts the marker in each field that can hold text, whatever OTLP's schema has."""
    for field in message.DESCRIPTOR.fields:
        if field.message_type and field.message_type.name == "KeyValue":
            for key in (MARKER, "note", "http.route", "user.id", "url.full", MESSAGES):
                values = [
                    MARKER,
                    MARKER.encode(),
                    [MARKER],
                    {MARKER: MARKER},
                    [{"role": MARKER, "parts": [{"type": MARKER}]}],
                ]
                getattr(message, field.name).extend(
                    each for value in values for each in key_values({key: value})
                )
        elif field.message_type and field.message_type.name == "AnyValue":
            getattr(message, field.name).string_value = MARKER
        elif field.message_type:
            planted(getattr(message, field.name).add() if field.is_repeated else getattr(message, field.name))
        elif field.type == FieldDescriptor.TYPE_STRING:
            getattr(message, field.name).append(MARKER) if field.is_repeated else setattr(
                message, field.name, MARKER
            )
    message.MergeFromString(b"\xfa\x07" + bytes([len(MARKER)]) + MARKER.encode())  # A field of a later OTLP.
    return message


@pytest.mark.parametrize("signal", ["traces", "logs"])
def test_a_marker_in_every_place_is_gone(signal):
    before = planted(SIGNALS[signal].request()).SerializeToString()
    after = run(before, DROP, signal=signal)
    assert before.count(b"Zqxv") > 100
    assert b"Zqxv" not in after
    assert len(items_of(signal, after)) == 1
    assert run(after, DROP, signal=signal) == after


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("name", CAPTURE_NAMES)
def test_no_fact_of_a_capture_is_left(name, normalized):
    kept = (names.RESPONSE_ID, names.REQUEST_MODEL, names.INPUT_TOKENS, names.TOOL_CALL_ID, "http.route")
    for signal, data in captured(name):
        data = run(data, normalize(), signal=signal) if normalized else data
        result = run(data, DROP, signal=signal)
        assert [word for word in FACTS + FRAGMENTS if word.encode() in result] == []
        assert run(result, DROP, signal=signal) == result
        for before, after in zip(items_of(signal, data), items_of(signal, result), strict=True):
            assert list(map(attributes_of(before).get, kept)) == list(map(attributes_of(after).get, kept))
    for metrics in (CAPTURES / name).glob("*.metrics.*"):
        assert [word for word in FACTS if word.encode() in metrics.read_bytes()] == []


@pytest.mark.parametrize(
    ("name", "after"),
    [
        *(
            (name, name)
            for name in (
                "POST /chat",
                "GET /users/{id}",
                "chat gpt-4o",
                "ChatOpenAI.chat",
                "SELECT shop.orders",
            )
        ),
        *((name, name) for name in ("Agent workflow", "execute_tool find_ward", "invoke_agent Night Nurse")),
        ("GET /search?q=rash", "GET /search"),
        ("GET /search/is it a rash", f"GET {GONE}"),
        ("chat about my rash", f"chat {GONE}"),
        ("Is this a rash?", GONE),
        ("これは発疹ですか", GONE),
    ],
)
def test_a_name_keeps_what_is_not_content(name, after):
    sent = span(
        name, {names.TOOL_NAME: "find_ward", names.AGENT_NAME: "Night Nurse"}, events=[{"name": name}]
    )
    (result,) = items_of("traces", run(traces(sent), DROP))
    assert result.name == after
    assert "rash" not in result.events[0].name


def test_an_ordinary_span_keeps_its_route_and_loses_its_query_and_error():
    stays = {"http.request.method": "POST", "http.route": "/ask/{topic}", "http.response.status_code": 500}
    stays |= {
        "server.address": "shop.example",
        "user.id": "u-7",
        "app.retries": 2,
        "error.type": "ValueError",
    }
    goes = {"url.query": "q=rash", "app.topic": "rash", "user.name": "Jane", "tool.arguments.age": 41}
    url = {"url.full": "https://jane:pw@shop.example/ask/rash?q=rash#rash"}
    assert processed(stays | goes | url, DROP) == stays | dict.fromkeys(goes, GONE) | {
        "url.full": f"https://shop.example/ask/{GONE}"
    }


def test_an_unknown_emitter_and_a_log_line_lose_their_content():
    assert processed({"braintrust.input_json": '[{"content": "rash"}]'}, DROP) == {
        "braintrust.input_json": "[]"
    }
    for (body,) in (key_values({"": "rash"}), key_values({"": {"name": "rash"}})):
        assert b"rash" not in run(logs({"body": body.value}), DROP, signal="logs")


def test_messages_keep_their_structure():
    call = {"type": "tool_call", "id": "c1", "name": "find"}
    parts = (
        {"type": "thinking", "signature": "c2ln", "content": "hm"},
        call | {"arguments": {"name": "Jane"}},
        {"type": "contact", "name": "Jane"},
    )
    result = processed({MESSAGES: json.dumps([message("user", *parts) | {"name": "Jane"}])}, DROP)
    assert json.loads(result[MESSAGES]) == [
        message(
            "user",
            {"type": "thinking", "signature": GONE, "content": GONE},
            call | {"arguments": GONE},
            {"type": "contact", "name": GONE},
        )
        | {"name": GONE}
    ]


def test_a_repeated_key_is_covered():
    planted = span()
    planted.attributes.extend(key_values({MESSAGES: json.dumps([message("user", text("private"))])}) * 2)
    assert b"private" not in run(traces(planted), DROP)


def test_what_stays_is_still_masked_and_own_attributes_can_be_kept():
    sent = {"user.id": "jane@example.com", "tenant": "acme"}
    assert processed(sent, redact(mode="drop", keep_attributes=["tenant"])) == sent | {
        "user.id": "[REDACTED:email]"
    }
