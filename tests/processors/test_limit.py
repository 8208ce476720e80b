import base64
import json
import random

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from genai_collector.component.host import Host
from genai_collector.config.errors import ConfigError
from genai_collector.genai import names
from genai_collector.processors.limit import LimitSettings
from genai_collector.processors.limit.processor import NOTE, Limit
from tests.processors.harness import CAPTURE_NAMES, captured, message, normalize, processed, run, text
from tests.support.metrics import total
from tests.support.otlp import MESSAGES, attributes_of, items_of, key_values, logs, span, traces

IMAGE = base64.b64encode(bytes(range(250)) * 20).decode()


def limit(attribute=None, whole=None):
    return Limit(LimitSettings(attribute, whole), Host("limit"))


def fitted(value, budget, key=MESSAGES):
    result = processed({key: json.dumps(value)}, limit(budget))[key]
    assert len(result.encode()) <= budget
    return json.loads(result)


def size_of(attribute):
    value = attribute.value
    return len(value.string_value.encode()) if value.HasField("string_value") else value.ByteSize()


def step(number, length=300):
    call = {"type": "tool_call", "id": f"c{number}", "name": "find", "arguments": {"q": "a" * length}}
    result = {"type": "tool_call_response", "id": f"c{number}", "response": {"rows": ["r" * length]}}
    return [message("assistant", call), message("tool", result)]


def turn(number):
    return [message("user", text(f"question {number} " + "q" * 300)), *step(number)]


def ids(messages, kind):
    return {part["id"] for each in messages for part in each["parts"] if part["type"] == kind}


def test_what_fits_keeps_its_bytes():
    request = traces(span(attributes={"a": "é" * 50, "b": "x" * 100}))
    assert run(request, limit(100, 1024)) == request


@pytest.mark.parametrize(
    ("part", "left"),
    [
        (
            {"type": "blob", "mime_type": "image/png", "content": IMAGE},
            {"type": "blob", "mime_type": "image/png"},
        ),
        ({"type": "binary", "media_type": "a/b", "content": IMAGE}, {"type": "binary", "media_type": "a/b"}),
        (
            {"type": "image-url", "url": f"data:image/png;base64,{IMAGE}"},
            {"type": "image-url", "url": "data:image/png;size=5000;base64,", "mime_type": "image/png"},
        ),
    ],
)
def test_media_goes_before_any_text(part, left):
    small = {"type": "blob", "content": IMAGE[:200]}
    result = fitted([message("user", text("t" * 1500), small, part)], 2000)
    assert result == [message("user", text("t" * 1500), small, left | {"size": 5000})]


def test_media_goes_from_raw_dumps_and_structured_values():
    dump = {"source": {"media_type": "image/png", "data": IMAGE}, "text": "t" * 500}
    assert fitted(dump, 700, "input.value") == dump | {"source": {"media_type": "image/png", "size": 5000}}
    result = processed({MESSAGES: [message("user", {"type": "blob", "content": bytes(5000)})]}, limit(500))
    assert result[MESSAGES] == [message("user", {"type": "blob", "size": 5000})]


def test_the_longest_text_is_shortened_and_signatures_stay_whole():
    thinking = {"type": "thinking", "content": "🙂" * 2000, "signature": IMAGE[:800]}
    question, answer = fitted([message("user", text("s" * 300)), message("assistant", thinking)], 2000)
    assert question == message("user", text("s" * 300))
    assert answer["parts"][0]["signature"] == thinking["signature"]
    assert set(answer["parts"][0]["content"][:-1]) == {"🙂"}
    assert answer["parts"][0]["content"].endswith("…")


def test_payloads_keep_their_type_and_json_in_a_string_stays_json():
    rows = {"rows": [{"id": number, "note": 'a "quoted" note'} for number in range(500)], "more": False}
    parts = [{"type": "tool_call_response", "response": each} for each in (rows, json.dumps(rows))]
    structured, encoded = (part["response"] for part in fitted([message("tool", *parts)], 2000)[0]["parts"])
    for payload in (structured, json.loads(encoded)):
        assert payload["more"] is False
        assert payload["rows"][:5] == rows["rows"][:5]


def test_the_oldest_history_goes_and_the_span_says_so():
    system = message("system", text("be brief"))
    history = [system, *(each for number in range(30) for each in turn(number))]
    result = processed({MESSAGES: json.dumps(history)}, limit(4000))
    kept = json.loads(result[MESSAGES])
    assert kept[0] == system
    assert kept[-3]["parts"][0]["content"].startswith("question 29")
    assert ids(kept, "tool_call") == ids(kept, "tool_call_response") == {"c26", "c27", "c28", "c29"}
    assert f"messages={len(history) - len(kept)} from {MESSAGES}" in result[NOTE]
    assert total("limit_cuts_total", kind="messages") == len(history) - len(kept)


def test_a_second_limit_adds_to_the_note():
    result = processed({"a": "x" * 900}, limit(500), limit(200))
    assert result[NOTE] == "bytes=300 texts=1 from a; bytes=400 texts=1 from a"


def test_a_long_agent_loop_keeps_its_question_and_last_step():
    kept = fitted([*turn(0), *(each for number in range(1, 200) for each in step(number))], 1500)
    assert kept[0]["parts"][0]["content"].startswith("question 0")
    assert kept[-1]["parts"][0]["id"] == "c199"


def test_plain_text_log_bodies_and_cut_json_are_cut_on_a_character():
    assert processed({"a": "é" * 100, "b": '["' + "é" * 100}, limit(64))["a"] == "é" * 30 + "…"
    record = LogRecord(body={"string_value": "é" * 100})
    (result,) = items_of("logs", run(logs(record), limit(64), signal="logs"))
    assert result.body.string_value == "é" * 30 + "…"


def test_json_too_deep_to_read_is_emptied():
    assert processed({MESSAGES: "[" * 200_000 + "]" * 200_000}, limit(100))[MESSAGES] == "[]"


def test_a_span_budget_takes_media_from_one_attribute_before_text_from_another():
    answer = json.dumps([message("assistant", text("t" * 3000))])
    question = json.dumps([message("user", {"type": "blob", "content": IMAGE})])
    result = processed({MESSAGES: question, names.OUTPUT_MESSAGES: answer}, limit(whole=4000))
    assert result[names.OUTPUT_MESSAGES] == answer
    assert "media=1" in result[NOTE]


def test_a_span_budget_drops_the_oldest_flattened_messages():
    flat = {f"llm.input_messages.{number}.message.content": "t" * 400 for number in range(100)}
    result = processed({names.INPUT_TOKENS: 7, **flat}, limit(whole=3000))
    kept = [int(key.split(".")[2]) for key in result if key in flat]
    assert kept == [0, *range(kept[1], 100)]
    assert result[names.INPUT_TOKENS] == 7


@pytest.mark.parametrize("limits", [(None, None), (10, None), (None, 100)])
def test_unusable_settings(limits):
    with pytest.raises(ConfigError, match="max_"):
        limit(*limits)


KEYS = ["type", "role", "parts", "content", "id", "data", "signature", "url", "k" * 90]
LEAVES = [
    None,
    True,
    1.5,
    10**70,
    float("nan"),
    IMAGE[:400],
    f"data:;base64,{IMAGE}",
    "blob",
    "user",
    "tool_call",
]


def random_text(rng):
    alphabet = 'ab "\\\n\x01é東🙂[{' + "\ud83d" * (rng.random() < 0.05)
    return "".join(rng.choices(alphabet, k=rng.randint(0, 6))) * rng.choice([1, 9, 150])


def random_json(rng, depth=3, kinds=("text", "text", "leaf", "list", "object", "encoded")):
    kind = rng.choice(kinds if depth else ("text", "leaf"))
    if kind in ("text", "leaf"):
        return random_text(rng) if kind == "text" else rng.choice(LEAVES)
    members = [random_json(rng, depth - 1) for _ in range(rng.randint(0, 4))]
    if kind == "list":
        return rng.choice([members, [{rng.choice(KEYS): each} for each in members]])
    return {rng.choice(KEYS): each for each in members} if kind == "object" else json.dumps(members)


def random_conversation(rng):
    messages = [message("system", text(random_text(rng)))] * rng.randint(0, 1)
    for number in range(rng.randint(1, 5)):
        messages += [message("user", text(random_text(rng)))] * rng.randint(0, 1)
        calls = [f"c{number}.{each}" for each in range(rng.choice([1, 2, 12]))]
        payload = random_json(rng, 2)
        thinking = {
            "type": "thinking",
            "content": random_text(rng),
            "signature": IMAGE[: rng.choice([8, 900])],
        }
        made = [{"type": "tool_call", "id": call, "name": "f", "arguments": payload} for call in calls]
        results = [{"type": "tool_call_response", "id": call, "response": payload} for call in calls]
        messages.append(message("assistant", thinking, *made))
        messages += rng.choice([[message("tool", each) for each in results], [message("user", *results)]])
    return messages


def test_a_conversation_always_fits_and_keeps_its_shape_and_pairs():
    for rng in map(random.Random, range(500)):
        messages, budget, as_text = random_conversation(rng), rng.randint(64, 6000), rng.random() < 0.7
        request = traces(span(attributes={MESSAGES: json.dumps(messages) if as_text else messages}))
        once = run(request, limit(budget))
        (result,) = items_of("traces", once)
        assert max(map(size_of, result.attributes)) <= budget
        kept = attributes_of(result)[MESSAGES]
        kept = json.loads(kept) if as_text else kept
        assert all(each["role"] and each["parts"] for each in kept)
        assert ids(kept, "tool_call") == ids(kept, "tool_call_response")
        assert kept or budget < 600
        assert run(once, limit(budget)) == once


def test_any_json_fits_and_keeps_its_type():
    for rng in map(random.Random, range(1500)):
        value = random_json(rng, kinds=("list", "object"))
        budget, key = rng.randint(64, 900), rng.choice([MESSAGES, "other"])
        assert type(fitted(value, budget, key)) is type(value)
        (result,) = items_of("traces", run(traces(span(attributes={key: value})), limit(budget)))
        assert size_of(result.attributes[0]) <= budget
        assert type(attributes_of(result)[key]) is type(value)


def test_a_span_always_fits_its_budget():
    for rng in map(random.Random, range(150)):
        value, budget, words = random_json(rng, 2), rng.randint(1024, 5000), "é" * rng.choice([1, 3000])
        inner = [{"attributes": key_values({"a": value})}] * rng.choice([0, 3, 60])
        big = span(words, events=inner, links=inner, status={"message": words})
        attributes = {f"key{number}": json.dumps(value) for number in range(rng.choice([0, 3, 60]))}
        big.attributes.extend(key_values(attributes) * rng.choice([1, 2]))
        (result,) = items_of("traces", run(traces(big), limit(whole=budget)))
        assert result.ByteSize() <= budget


@pytest.mark.parametrize("name", CAPTURE_NAMES)
def test_every_dialect_is_bounded_and_its_json_still_parses(name):
    for signal, data in captured(name):
        data = run(data, normalize(), signal=signal)
        bounded = run(data, limit(300, 3000), signal=signal)
        for before, after in zip(items_of(signal, data), items_of(signal, bounded), strict=True):
            assert after.ByteSize() <= 3000
            for holder in (after, *getattr(after, "events", ())):
                assert max(map(size_of, holder.attributes), default=0) <= 300
            original = attributes_of(before)
            assert attributes_of(after).get(names.INPUT_TOKENS) == original.get(names.INPUT_TOKENS)
            for key, value in attributes_of(after).items():
                assert (
                    json_type(value) is json_type(original.get(key)) or json_type(original.get(key)) is None
                )


def json_type(value):
    try:
        return type(json.loads(value))
    except TypeError, ValueError:
        return None


@pytest.mark.parametrize("limit", [64, 125, 127, 128, 255, 256, 4096, 16_380, 16_383, 16_384, 1 << 21])
def test_a_value_one_byte_over_is_found_wherever_it_stands(limit):
    processor = Limit(LimitSettings(max_attribute_bytes=limit), Host("limit"))
    for size in (limit, limit + 1):
        attributes = key_values({"a": "x" * size})
        requests = [
            ("traces", traces({"attributes": attributes})),
            ("traces", traces({"events": [{"attributes": attributes}]})),
            ("traces", traces({"links": [{"attributes": attributes}]})),
            ("logs", logs(LogRecord(attributes=attributes))),
            ("logs", logs(LogRecord(body=attributes[0].value))),
        ]
        for signal, request in requests:
            assert (run(request, processor, signal=signal) != request) == (size > limit)
