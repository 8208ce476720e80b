import base64
import json
from random import Random

import pytest
from google.protobuf import json_format

from genai_collector.otlp.codec import json_decode, json_encode, json_shortcut
from genai_collector.otlp.codec.validate import validate
from genai_collector.otlp.codec.wire import BadData
from genai_collector.otlp.signals import SIGNALS, TRACES
from tests.support.arbitrary import fill, nested, request_with
from tests.support.otlp import attributes_of, items_of

IDS = ("traceId", "spanId", "parentSpanId")


def with_hex_ids(node):
    if isinstance(node, dict):
        return {
            key: base64.b64decode(value).hex() if key in IDS else with_hex_ids(value)
            for key, value in node.items()
        }
    return [with_hex_ids(value) for value in node] if isinstance(node, list) else node


def body(span, padding=0):
    return b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b]}]}]%b}' % (span, b" " * padding)


def decode_span(span, padding=0, faults=None):
    return items_of("traces", json_decode.decode(TRACES, body(span, padding), faults))[0]


def attribute(value):
    return b'{"attributes":[{"key":"k","value":%b}]}' % value


both_sizes = pytest.mark.parametrize("padding", [0, 6 << 20], ids=["small", "large"])


@pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS)
def test_round_trip_and_agreement_with_protobufs_own_json(signal):
    for seed in range(40):
        request = fill(Random(seed), signal.request())
        data = request.SerializeToString()
        text = json_encode.encode(signal, data)
        assert signal.request.FromString(json_decode.decode(signal, text)).SerializeToString() == data
        for loose in (False, True):
            reference = json_format.MessageToDict(request, use_integers_for_enums=not loose)
            decoded = json_decode.decode(signal, json.dumps(with_hex_ids(reference)).encode())
            assert signal.request.FromString(decoded).SerializeToString() == data


@pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS)
def test_the_shortcut_equals_the_general_path(signal):
    odd_values = [
        None,
        True,
        0,
        -1,
        1.5,
        2**63,
        2**64,
        "",
        "1",
        "true",
        "NaN",
        "1e3",
        "AA==",
        "ab" * 8,
        [],
        [None],
        {},
    ]

    def disturbed(node, random):
        if isinstance(node, dict):
            return {
                key: random.choice(odd_values) if random.random() < 0.002 else disturbed(value, random)
                for key, value in node.items()
            }
        return [disturbed(value, random) for value in node] if isinstance(node, list) else node

    taken = 0
    for seed in range(150):
        random = Random(seed)
        text = json_encode.encode(signal, fill(random, signal.request()).SerializeToString())
        assert json_shortcut.decode(signal, text) is not None
        text = json.dumps(disturbed(json.loads(text), random)).encode()
        if (quick := json_shortcut.decode(signal, text)) is not None:
            general = json_decode.decode_message(signal.request.DESCRIPTOR, text)
            assert quick == signal.request.FromString(general).SerializeToString(), seed
            taken += 1
    assert 20 < taken < 150


def test_output_has_the_specs_spelling():
    assert decode_span(b'{"start_time_unix_nano":17}').start_time_unix_nano == 17
    text = b'{"traceId":"AB%b","kind":"SPAN_KIND_CLIENT","start_time_unix_nano":17,"future":[1]}' % (
        b"0" * 30
    )
    written = json.loads(json_encode.encode(TRACES, json_decode.decode(TRACES, body(text))))
    (span,) = written["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert span == {"traceId": "ab" + "0" * 30, "kind": 3, "startTimeUnixNano": "17"}


@both_sizes
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b'{"intValue":9223372036854775807}', 2**63 - 1),
        (b'{"intValue":"-5"}', -5),
        (b'{"intValue":1e3}', 1000),
        (b'{"intValue":1e21}', 1e21),
        (b'{"doubleValue":"1.5"}', 1.5),
        (b'{"doubleValue":"-Infinity"}', float("-inf")),
        (b'{"doubleValue":null}', None),
        (b'{"bytes_value":"_-8"}', b"\xff\xef"),
        (b'{"stringValue":"","unknown":1}', ""),
        (b'{"boolValue":false}', False),
        (b"{}", None),
        (b"null", None),
    ],
)
def test_lenient_values(value, expected, padding):
    assert attributes_of(decode_span(attribute(value), padding)) == {"k": expected}


@both_sizes
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (rb"cut \ud83d", "cut \ufffd"),
        (rb"\ud83d\ude42\ude42 \\ud83d", "🙂\ufffd \\ud83d"),
        (b"a\xffb", "a\ufffdb"),
    ],
)
def test_broken_text_is_mended(text, expected, padding):
    faults = set()
    assert decode_span(b'{"name":"%b"}' % text, padding, faults).name == expected
    assert faults == {"invalid_text"}


@both_sizes
@pytest.mark.parametrize(
    ("span", "cause"),
    [
        (b'{"traceId":"c2VjcmV0c2VjcmV0c2VjcmV0"}', "spans.traceId is not 32 hex digits"),
        (b'{"spanId":"abcd"}', "spanId is not 16 hex digits"),
        (b'{"kind":"secret"}', "kind is not an integer or a known name"),
        (b'{"name":7}', "name is not a string"),
        (b'{"startTimeUnixNano":-1}', "startTimeUnixNano is not an integer in range"),
        (b'{"attributes":{"secret":1}}', "attributes is not a list"),
        (attribute(b'{"intValue":"secret"}'), "attributes.value.intValue is not an integer"),
        (attribute(b'{"boolValue":"secret"}'), "boolValue is not true or false"),
        (b'"secret"', "spans is not a list, each entry an object"),
        (b'{"name":secret}', "invalid JSON"),
    ],
)
def test_errors_name_the_field_and_quote_nothing(span, cause, padding):
    with pytest.raises(BadData, match=cause) as error:
        decode_span(span, padding)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("document", [b"[]", b'"x"', b"null", b"{", b"[" * 100_000])
def test_other_documents_are_refused(document):
    with pytest.raises(BadData):
        json_decode.decode(TRACES, document)


@both_sizes
@pytest.mark.parametrize("levels", [60, 300, 5000])
def test_deep_values_cost_no_span_in_either_direction(levels, padding):
    value = b'{"arrayValue":{"values":[' * levels + b'{"stringValue":"core"}' + b"]}}" * levels
    data = json_decode.decode(TRACES, body(attribute(value), padding))
    assert b"core" in data
    assert [payload.items for payload in validate(TRACES, data, set())] == [1]
    written = json_encode.encode(TRACES, request_with((b"k", nested(levels))))
    assert (b'"x"' if levels == 60 else b'"name":"odd"') in written
