import ast
import json
import random

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from genai_collector.component.host import Host
from genai_collector.config.errors import ConfigError
from genai_collector.otlp.batch import Batch, Payload
from genai_collector.otlp.signals import TRACES
from genai_collector.processors.redact import RedactSettings, prefilter, processor
from genai_collector.processors.redact.processor import Redact
from tests.processors.harness import (
    CAPTURE_NAMES,
    captured,
    message,
    normalize,
    processed,
    run,
    text,
)
from tests.processors.samples import API_KEY, CARD, EMAIL, ORDINARY, PRIVATE_KEY, SECRETS
from tests.support.metrics import total
from tests.support.otlp import MESSAGES, key_values, logs, span, traces

PLANTED = [(kind, secret) for kind, secrets in SECRETS.items() for secret in secrets]
PATTERNS = {
    "badge": r"^EMP-\d{4}$",
    "project": r"(?i)\bprojekt\s+(?P<word>grün|blau)\b",
    "share": r'\Q\\files\team\E "[^"]+"',
    "path": r"/home/[a-z]+/",
}
CUSTOM = ["EMP-1234", "Projekt\nGRÜN", '\\\\files\\team "q/3 🙂"', "/home/jane/"]


def redact(**options):
    return Redact(RedactSettings(**options), Host("redact"))


DEFAULT = redact()


def masked(value, redactor=DEFAULT):
    return processed({"value": value}, redactor)["value"]


@pytest.mark.parametrize(("kind", "secret"), PLANTED)
def test_a_secret_is_masked_however_it_is_quoted(kind, secret):
    before, after = (f'"Hi",\n{middle} then café.' for middle in (secret, f"[REDACTED:{kind}]"))
    assert masked(before) == after
    assert masked([{"id": before}]) == [{"id": after}]
    assert masked(before.encode()) == after.encode()
    assert json.loads(masked(json.dumps({before: [before]}))) == {after: [after]}
    assert json.loads(json.loads(masked(json.dumps([json.dumps({"signature": before})])))[0]) == {
        "signature": after
    }
    assert ast.literal_eval(masked(ascii({"a": before}))) == {"a": after}
    assert json.loads(masked(json.dumps([before + "é"])[:-4]) + 'e9"]') == [after + "é"]
    every_character_escaped = '["{}"]'.format("".join(f"\\u{ord(each):04x}" for each in before))
    assert json.loads(masked(every_character_escaped)) == [after]


@pytest.mark.parametrize("ordinary", ORDINARY)
def test_ordinary_text_keeps_its_bytes(ordinary):
    request = traces(span(attributes={"a": ordinary, "b": json.dumps([ordinary]), "c": [ordinary]}))
    assert run(request, DEFAULT) == request


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f'{{"n": 1.10, "card": {CARD}, "x": NaN}}', '{"n": 1.10, "card": "[REDACTED:card]", "x": NaN}'),
        (f"[{CARD}.0]", '["[REDACTED:card].0"]'),
        (json.dumps([f'{{"a":{CARD}}}']), json.dumps(['{"a":"[REDACTED:card]"}'])),
        ({"card": int(CARD), "at": 1780000000123}, {"card": "[REDACTED:card]", "at": 1780000000123}),
        (f'{{"a":"{EMAIL}","a":"\\ud83d"}}', '{"a":"[REDACTED:email]","a":"\\ud83d"}'),
        (f'["\\ud83d {EMAIL}"]', '["\\ud83d [REDACTED:email]"]'),
        (f'{{"a": 1}} then {EMAIL}', '{"a": 1} then [REDACTED:email]'),
        ('{"db_password": "open sesame"}', '{"db_password": "[REDACTED:secret]"}'),
        ("{'password': 'sesame'}", "{'password': '[REDACTED:secret]'}"),
        (
            {"X-Api-Key": ["abc"], "phone": 4155550132},
            {"X-Api-Key": ["[REDACTED:secret]"], "phone": "[REDACTED:phone]"},
        ),
        (
            '{"phoneNumber": 4155550132, "phone": "none"}',
            '{"phoneNumber": "[REDACTED:phone]", "phone": "none"}',
        ),
        ("Phone: 4155550132", "Phone: [REDACTED:phone]"),
        ("Authorization: Bearer a1b2c3d4e5f6g7h8", "Authorization: Bearer [REDACTED:secret]"),
        ("redis://app:" + "hunter2@cache:6379", "redis://app:[REDACTED:secret]@cache:6379"),
        ("order 2345 4111 1111 1111 1111", "order 2345 [REDACTED:card]"),
        (f"/v1/customers/{'a' * 40}/cards/{CARD}/x", f"/v1/customers/{'a' * 40}/cards/[REDACTED:card]/x"),
        (f"{EMAIL}{CARD}", "[REDACTED:email][REDACTED:card]"),
        (f"key {PRIVATE_KEY[:60]}", "key [REDACTED:secret]"),
        (f'["{API_KEY[:14]}', '["[REDACTED:secret]'),
    ],
)
def test_only_the_secret_changes(before, after):
    assert masked(before) == after


def test_every_place_in_a_span_is_covered():
    place = {"note": EMAIL, f"by.{EMAIL}": 1}
    planted = span(
        f"GET {EMAIL}", place, status={"message": EMAIL}, links=[{"attributes": key_values(place)}]
    )
    planted.attributes.extend(key_values({"note": "the key again"}))
    planted.events.add(name=EMAIL, attributes=key_values(place))
    request = TRACES.request.FromString(traces(planted, service=EMAIL))
    request.resource_spans[0].scope_spans[0].scope.attributes.extend(key_values(place))
    before = request.SerializeToString()
    after = run(before, DEFAULT)
    assert EMAIL.encode() not in after
    assert after.count(b"[REDACTED:email]") == before.count(EMAIL.encode())
    assert total("redactions_total", detector="email") == before.count(EMAIL.encode())


def test_log_bodies_are_covered():
    bodies = [each.value for each in key_values({"text": f"to {EMAIL}", "structured": {"to": [EMAIL]}})]
    after = run(logs(*(LogRecord(body=body) for body in bodies)), DEFAULT, signal="logs")
    assert after.count(b"[REDACTED:email]") == 2


def test_more_secrets_than_searches():
    count = 3 * prefilter.MOST_SEARCHES
    rows = json.dumps([{"to": EMAIL, "card": int(CARD), "n": 7}] * count)
    assert json.loads(masked(rows)) == [{"to": "[REDACTED:email]", "card": "[REDACTED:card]", "n": 7}] * count
    assert run(traces(*[span(EMAIL)] * count), DEFAULT).count(b"[REDACTED:email]") == count


def test_what_an_earlier_processor_wrote_is_covered_and_the_span_says_so():
    batch = Batch(TRACES, Payload(traces(span()), 1))
    (item,) = batch.records()
    item.set(MESSAGES, json.dumps([message("user", text(EMAIL))]))
    DEFAULT.apply(batch)
    assert item.messages(MESSAGES) == [message("user", text("[REDACTED:email]"))]
    assert item.fired == ["redact"]


def test_deep_json_is_masked_and_deeper_quoting_is_withheld():
    assert masked("[" * 5000 + f'"{EMAIL}"' + "]" * 5000) == "[" * 5000 + '"[REDACTED:email]"' + "]" * 5000
    quoted = EMAIL
    for _ in range(15):
        quoted = json.dumps([quoted])
    assert "[REDACTED:withheld]" in masked(quoted)
    assert EMAIL not in masked(quoted)


def test_a_deep_structured_value_is_withheld():
    nested = EMAIL
    for _ in range(200):
        nested = [nested]
    batch = Batch(TRACES, Payload(traces(span()), 1))
    batch.records()[0].set("deep", nested)
    DEFAULT.apply(batch)
    assert EMAIL.encode() not in batch.close().data
    assert total("redactions_total", detector="withheld") == 1


def test_a_failure_withholds_the_value_and_logs_no_content(monkeypatch, caplog):
    def fail(*_):
        raise ValueError(EMAIL)

    monkeypatch.setattr(processor, "redact_value", fail)
    assert masked(EMAIL, redact()) == "[REDACTED:withheld]"
    assert "ValueError" in caplog.text
    assert EMAIL not in caplog.text


def test_own_patterns_see_each_string_decoded():
    result = masked(json.dumps([*CUSTOM, "not EMP-1234"]).replace("/", "\\/"), redact(patterns=PATTERNS))
    assert json.loads(result) == [*(f"[REDACTED:{name}]" for name in PATTERNS), "not EMP-1234"]


def test_detectors_and_attributes_can_be_left_out():
    redactor = redact(detectors=["email"], keep_attributes=["user.email"])
    assert processed({"user.email": EMAIL, "a": f"{EMAIL} {CARD}"}, redactor) == {
        "user.email": EMAIL,
        "a": f"[REDACTED:email] {CARD}",
    }


def test_a_hash_follows_the_value_and_the_key():
    one, other = (redact(mode="hash", hash_key=letter * 16) for letter in "ab")
    assert masked(CARD, one) == masked("4111 1111 1111 1111", one) != masked(CARD, other)
    assert masked(EMAIL, one) == masked(EMAIL.upper(), one) != masked(f"x{EMAIL}", one)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"mode": "hash"}, "needs a hash_key"),
        ({"hash_key": "k" * 20}, "only with mode: hash"),
        ({"patterns": {"a": "(?<=x)y"}}, "patterns.a"),
        ({"patterns": {"a": "x*"}}, "empty string"),
        ({"patterns": {'a"b': "x"}}, "the name"),
    ],
)
def test_unusable_settings(options, complaint):
    with pytest.raises(ConfigError, match=complaint):
        redact(**options)


FRAGMENTS = (
    [secret for _, secret in PLANTED] + CUSTOM + ["password", "phone", "4155550132", "=", ": ", "Bearer "]
)
QUOTINGS = [
    json.dumps,
    ascii,
    lambda value: json.dumps(value, ensure_ascii=False, indent=1).replace("/", "\\/"),
    lambda value: json.dumps(value).replace("@", "\\u0040").replace("+", "\\u002B"),
    lambda value: json.dumps(value)[:-2],
]


def random_string(rng):
    pools = rng.choices([FRAGMENTS, ' \n"\\/_é🙂a1['], k=rng.randint(0, 4))
    return "".join(map(rng.choice, pools))


def random_value(rng, depth=3):
    kind = rng.choice(["string", "string", "number"] + ["list", "object", "quoted", "quoted"] * depth)
    if kind == "string":
        return random_string(rng)
    if kind == "number":
        return rng.choice([int(CARD), 4155550132, 7])
    members = [random_value(rng, depth - 1) for _ in range(rng.randint(1, 2))]
    if kind == "object":
        return {rng.choice(["id", "phone", "password", random_string(rng)]): each for each in members}
    return members if kind == "list" else rng.choice(QUOTINGS)(members)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"patterns": PATTERNS, "detectors": []},
        {"mode": "hash", "hash_key": "k" * 16, "patterns": {"caps": "[A-Z]{5}"}},
    ],
)
def test_the_prefilter_misses_nothing_and_twice_equals_once(options, monkeypatch):
    filtered = redact(**options)
    monkeypatch.setattr(prefilter, "_NEEDLESS_ESCAPE", "")  # An empty hint makes everything suspect.
    unfiltered = redact(**options)

    for seed in range(1500):
        value = random_value(random.Random(seed), depth=seed % 4)
        request = traces(span(attributes={"value": value}))
        once = run(request, filtered)
        assert once == run(request, unfiltered), value
        assert run(once, filtered) == once, value


WORD_STARTERS = [
    CARD,
    "GB82WEST12345698765432",
    "gb82west12345698765432",
    "219-09-9999",
    "020 7946 0958",
    "sk-proj-Ab1Cd2Ef3Gh4",
]


@pytest.mark.parametrize("secret", WORD_STARTERS)
@pytest.mark.parametrize("length", [48, 57, 65, 95, 122, 48 << 7, (97 << 7) + 5, 48 << 14])
def test_a_secret_is_found_behind_a_length_that_reads_as_a_letter_or_a_digit(secret, length):
    padded = secret.ljust(length, "!")
    as_bytes = span()
    as_bytes.attributes.add(key="k").value.bytes_value = padded.encode()
    failed = span()
    failed.status.message = padded
    spans = [
        span(padded),
        as_bytes,
        failed,
        *(span(attributes=each) for each in ({"k": padded}, {"k": [padded]}, {padded: 1})),
    ]
    for each in spans:
        assert secret.encode() not in run(traces(span(), each), DEFAULT)
    in_body = LogRecord(observed_time_unix_nano=int.from_bytes(b"a" * 8))
    in_body.body.bytes_value = padded.encode()
    for record in (in_body, LogRecord(observed_time_unix_nano=int.from_bytes(b"a" * 8), event_name=padded)):
        assert secret.encode() not in run(logs(record), DEFAULT, signal="logs")


@pytest.mark.parametrize("secret", WORD_STARTERS)
@pytest.mark.parametrize("before", ["\n", "\t", "é", "—", "🙂", "\x07"])
@pytest.mark.parametrize("quote", [json.dumps, ascii, lambda value: json.dumps([json.dumps(value)])])
def test_a_secret_is_found_behind_an_escape(secret, before, quote):
    assert secret not in masked(quote([f"it is{before}{secret}"]))


@pytest.mark.parametrize("name", CAPTURE_NAMES)
def test_captures_lose_planted_secrets_and_nothing_else(name):
    # Of the same length, so that the protobuf stays valid.
    words, secret = b"seed packet", b"jo@vault.io"
    for signal, data in captured(name):
        assert run(data, DEFAULT, signal=signal) == data
        planted = data.replace(words, secret).replace(b"the east wing", b"+14155550132 ")
        result = run(planted, normalize(), DEFAULT, signal=signal)
        assert secret not in result
        assert b"4155550132" not in result
