"""Whatever is done a run at a time equals the same done in one go. Runs are made tiny, to cut everywhere."""

import json
from random import Random

import pytest

from genai_collector.genai import names
from genai_collector.genai.rules import piecewise
from genai_collector.genai.rules.rewriter import Rewriter
from genai_collector.otlp import splitting
from genai_collector.otlp.codec import fields, json_decode, json_encode, pieces, validate
from genai_collector.otlp.codec.wire import BadData
from genai_collector.otlp.signals import SIGNALS, TRACES
from genai_collector.util import jsonscan, jsontext
from genai_collector.util.caching import BoundedCache
from tests.otlp.test_splitting import with_origins
from tests.support.arbitrary import fill, request_with
from tests.support.otlp import items_of

every_signal = pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS)


def outcome(work, *arguments):
    try:
        return work(*arguments)
    except BadData, jsontext.Unreadable:
        return None


def damaged(random, data, replacements):
    place = random.randrange(len(data))
    return data[:place] + random.choice(replacements) + data[place + 1 :]


def elements_in(message):
    return sum(
        len(value) + sum(map(elements_in, value)) if field.is_repeated else elements_in(value)
        for field, value in message.ListFields()
        if field.message_type
    )


@every_signal
def test_protobuf(signal, monkeypatch):
    for random in map(Random, range(40)):
        request = fill(random, signal.request())
        whole = request.SerializeToString()
        broken = damaged(random, whole, [b"\xff", b"\x00", b"\x7f", b""])
        is_valid = outcome(validate.validate, signal, broken, set()) is not None
        with monkeypatch.context() as patch:
            patch.setattr(fields, "RUN_SIZE", random.choice([20, 300, 5000]))
            patch.setattr(pieces, "_PIECE_SIZE", random.choice([100, 20_000]))
            patch.setattr(validate, "LARGE", 0)
            payloads = validate.validate(signal, whole, set())
            cut = [splitting.counted(signal, piece) for piece in pieces.cut(signal, whole)]
            assert with_origins(signal, *cut) == with_origins(signal, splitting.counted(signal, whole))
            assert sum(each.items for each in payloads) == splitting.counted(signal, whole).items
            assert fields.count_elements(request.DESCRIPTOR, whole, 0, len(whole), 10**9) == elements_in(
                request
            )
            assert (outcome(validate.validate, signal, broken, set()) is not None) == is_valid


@every_signal
def test_otlp_json(signal, monkeypatch):
    def decoded(text):
        data = outcome(json_decode.decode_message, signal.request.DESCRIPTOR, text)
        return data and signal.request.FromString(data).SerializeToString()

    for random in map(Random, range(40)):
        document = json.loads(json_encode.encode(signal, fill(random, signal.request()).SerializeToString()))
        document["unknown"] = [{"a": [1, "]"]}, None]
        text = json.dumps(
            document, indent=random.choice([None, 1]), ensure_ascii=random.random() < 0.5
        ).encode()
        texts = [text, text + b"x", text[:-1], damaged(random, text, [b",", b"]", b'"', b"\\", b"", b"\xff"])]
        expected = list(map(decoded, texts))
        with monkeypatch.context() as patch:
            patch.setattr(json_decode, "_LARGE", 0)
            patch.setattr(jsonscan, "RUN_SIZE", random.choice([1, 30, 2000]))
            assert list(map(decoded, texts)) == expected


@pytest.mark.parametrize("ascii_only", [True, False])
def test_a_long_string_is_never_cut_inside_a_character(ascii_only):
    name = "".join(Random(1).choices(["a" * 255, "🙂" * 70, "é", "\\", '"', "\\ud83d", "\n"], k=40_000))
    document = {"resourceSpans": [{"scopeSpans": [{"spans": [{"name": name}]}]}]}
    faults = set()
    text = json.dumps(document, ensure_ascii=ascii_only).encode()
    data = json_decode.decode_message(TRACES.request.DESCRIPTOR, text, faults)
    assert (items_of("traces", data)[0].name == name, faults) == (True, set())


def test_invalid_text_in_a_large_item_is_mended():
    data = request_with(*[(b"key", b"")] * 300_000, name="é".encode() * 100_001 + b"\xff")
    (payload,) = validate.validate(TRACES, data, set())
    (span,) = items_of("traces", payload.data)
    assert (span.name == "é" * 100_001 + "\ufffd", len(span.attributes)) == (True, 300_000)


PARTS = [
    None,
    "bare text",
    7,
    {"type": "text", "content": 'a "],[" b'},
    {"type": "reasoning", "content": "hm", "signature": None},
    {"type": "uri", "modality": "image", "uri": "https://m.example/a"},
    {"type": "tool_use", "id": "1", "name": "f", "input": {"a": None}},
    {"type": "tool_call_response", "id": "1", "response": [None, 1.5]},
]


@pytest.mark.parametrize("attribute", [names.INPUT_MESSAGES, names.SYSTEM_INSTRUCTIONS])
def test_messages(attribute, monkeypatch):
    rewriter = Rewriter()
    for random in map(Random, range(300)):
        entries = random.choices(PARTS, k=6)
        if attribute == names.INPUT_MESSAGES:
            entries = [
                {
                    "name": random.choice([None, "n"]),
                    random.choice(["parts", "parts", "content"]): random.choices(
                        PARTS, k=random.randrange(6)
                    ),
                    "role": random.choice(["user", "assistant", "model", "tool"]),
                }
                for _ in range(random.randrange(4))
            ]
        text, fired, expected_fired = json.dumps(entries).encode(), [], []
        expected = rewriter.text(attribute, text, expected_fired)
        monkeypatch.setattr(jsonscan, "RUN_SIZE", random.choice([1, 60, 400]))
        result = piecewise.rewrite(
            attribute, text, fired, lambda run, fired: rewriter.text(attribute, run, fired)
        )
        assert (json.loads(result), sorted(fired)) == (json.loads(expected), sorted(expected_fired))
        assert (result is text) == (expected is text)


def test_values_inside_strings_are_not_counted():
    assert not jsonscan.has_more_values(b'["[,,,\\",,,{", "\\\\"]', 2)
    assert jsonscan.has_more_values(b'["\\\\", 1, 2]', 2)


def test_a_cache_is_bounded_in_bytes():
    cache = BoundedCache(str.upper, len, 100_000)
    for number in range(50):
        key = f"k{number:10000}"
        assert cache[key] == key.upper()
        assert key in cache
        assert sum(map(len, cache)) <= 100_000
    assert cache["k" * 200_000]
    assert "k" * 200_000 not in cache
