"""Each message once in a trace, and back again."""

import asyncio
import json
import re
from contextlib import closing, suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import shapes
from genai_collector.cli.offline.restoring import Restorer
from genai_collector.cli.reader import Request
from genai_collector.component.errors import RetryableError
from genai_collector.component.host import Host
from genai_collector.config.errors import ConfigError
from genai_collector.config.model import build_config
from genai_collector.genai import names
from genai_collector.otlp.batch import Batch
from genai_collector.otlp.codec import json_decode
from genai_collector.otlp.signals import TRACES
from genai_collector.otlp.splitting import counted
from genai_collector.processors.history import HistorySettings
from genai_collector.processors.history.processor import History
from tests.dialects.harness import MANIFEST, TRUTH, message, normalize, parsed, requests_of
from tests.holding.harness import model_call, new_id, spans_out
from tests.support.collector import cli, pipeline
from tests.support.otlp import attributes_of, items_of, post, traces

OMITTED = "genai_collector.history.messages.omitted"
CARRIER = "genai_collector.history.messages.span_id"
SPELLINGS = [
    json.dumps,
    lambda value: json.dumps(value, separators=(",", ":")),
    lambda value: json.dumps(value, indent=1),
    list,
]


def call(trace_id, texts, spell=json.dumps, tools=("search",), **fields):
    attributes = {
        names.INPUT_MESSAGES: spell([message("user", text) for text in texts]),
        names.SYSTEM_INSTRUCTIONS: spell([{"type": "text", "content": "Be brief."}]),
        names.TOOL_DEFINITIONS: spell([{"name": name} for name in tools]),
    }
    return model_call(trace_id, "chat", attributes, **fields)


def texts_of(span):
    return [each["parts"][0]["content"] for each in parsed(span)[names.INPUT_MESSAGES]]


def restored(spans):
    with closing(Restorer()) as restorer:
        for each in spans:
            restorer.add(Request("", TRACES, counted(TRACES, traces(each))))
        return [items_of("traces", each.payload.data)[0] for each in restorer.restored()]


class Destination:
    def __init__(self):
        self.spans, self.refuses = [], False

    async def consume(self, batches):
        if self.refuses:
            raise RetryableError("full")
        self.spans += [each for batch in batches for each in items_of("traces", batch.payload.data)]


def agents(random):
    """The calls of agents in two traces, which go on, branch, edit, compact and ask again."""
    spell, calls = random.choice(SPELLINGS), []
    histories = [(trace_id, ["start"]) for trace_id in (b"a" * 16, b"a" * 16, b"b" * 16)]
    for number in range(random.randint(2, 25)):
        trace_id, texts = histories[place := random.randrange(len(histories))]
        step = random.choice(["on", "on", "on", "branch", "edit", "compact", "again"])
        if step == "branch":
            histories.append((trace_id, texts[: random.randint(1, len(texts))]))
        elif step == "edit":
            texts = texts.copy()
            texts[random.randrange(len(texts))] = f"edited, {number}]"
        elif step == "compact":
            texts = ["summary", *texts[-1:]]
        if step != "again":
            texts = [*texts, *(random.choice(["yes", f"turn {number}"]) for _ in range(random.randint(1, 3)))]
        histories[place] = trace_id, texts
        tools = random.sample(["search", "read"], random.randint(0, 2))
        time = random.choice([0, number])
        calls.append(
            call(trace_id, texts, spell, tools, span_id=random.randbytes(8), start_time_unix_nano=time)
        )
    return calls


@settings(max_examples=150)
@given(st.integers())
def test_what_arrives_restores_exactly_through_reordering_retries_refusals_and_restarts(seed):
    random, destination = Random(seed), Destination()
    calls = agents(random)
    to_send = calls + random.choices(calls, k=3)
    if random.random() < 0.5:
        random.shuffle(to_send)

    async def send():
        history = History(HistorySettings(), Host("history", downstream=destination))
        while to_send:
            if random.random() < 0.1:
                history = History(HistorySettings(), Host("history", downstream=destination))
            request = [to_send.pop(0) for _ in range(min(len(to_send), random.randint(1, 4)))]
            destination.refuses = random.random() < 0.2  # And the sender gives up on it.
            with suppress(RetryableError):
                await history.consume([Batch(TRACES, counted(TRACES, traces(*request)))])

    asyncio.run(send())
    random.shuffle(destination.spans)
    # A backend keeps any one of a span's copies.
    one_each = list({each.span_id: each for each in destination.spans}.values())
    originals = {each.span_id: each for each in calls}
    for spans in (destination.spans, one_each):
        assert restored(spans) == [originals[each.span_id] for each in spans]


@pytest.mark.parametrize("spell", SPELLINGS)
def test_a_call_keeps_what_is_new_and_says_where_the_rest_is(spell):
    trace_id = new_id()
    histories = [["a"], ["a", "b", "c"], ["a", "b", "C", "d"], ["summary", "d", "e"]]
    calls = [call(trace_id, texts, spell, start_time_unix_nano=time) for time, texts in enumerate(histories)]
    elsewhere = call(new_id(), ["a", "b"], spell)
    out = spans_out({"history": {}}, [("traces", traces(each)) for each in (*calls, calls[0], elsewhere)])
    assert list(map(texts_of, out)) == [
        ["a"],
        ["b", "c"],
        ["C", "d"],
        ["summary", "d", "e"],
        ["a"],
        ["a", "b"],
    ]
    assert (attributes_of(out[2])[OMITTED], attributes_of(out[2])[CARRIER]) == (2, calls[1].span_id.hex())
    assert (parsed(out[3])[names.TOOL_DEFINITIONS], parsed(out[3])[names.SYSTEM_INSTRUCTIONS]) == ([], [])
    assert out[4:] == [calls[0], elsewhere]


@pytest.mark.parametrize("capture", MANIFEST)
def test_no_copy_of_the_input_stays_on_a_repeated_call(capture):
    spans = [
        each
        for signal, data in requests_of(capture)
        if signal == "traces"
        for each in items_of(signal, normalize(signal, data))
    ]
    again = [type(each).FromString(each.SerializeToString()) for each in spans]
    for each in again:
        each.span_id, each.start_time_unix_nano = each.span_id[::-1], each.start_time_unix_nano + 1
    question = TRUTH["facts"]["user.text"].split("! ")[1].split("?")[0]
    for span in spans_out({"history": {}}, [("traces", traces(*spans)), ("traces", traces(*again))])[
        len(spans) :
    ]:
        holders = [attributes_of(each) for each in (span, *span.events)]
        copies = [key for each in holders for key, value in each.items() if question in str(value)]
        assert (
            OMITTED not in holders[0]
            or [key for key in copies if not re.search("(?i)output|completion", key)] == []
        )


@pytest.mark.parametrize("shape", ["40 calls", "40 calls in OpenInference"])
def test_a_long_trace_shrinks_to_a_tenth_and_the_command_restores_it(
    start_collector, backend, tmp_path, shape
):
    collector, requests = (
        start_collector("--export", backend.http_url, "--history", "new"),
        shapes.requests(shape, 40),
    )
    for request in requests:
        collector.send(request)
    backend.wait_for(40)
    sent = [each.data for each in backend.accepted]
    assert sum(map(len, sent)) < sum(map(len, requests)) / 10
    (tmp_path / "sent.pb").write_bytes(b"".join(reversed(sent)))
    lines = cli("normalize", "--restore-history", tmp_path / "sent.pb").stdout.splitlines()
    for line, request in zip(reversed(lines), requests, strict=True):
        whole, expected = (
            attributes_of(items_of("traces", data)[0])
            for data in (json_decode.decode(TRACES, line.encode()), normalize("traces", request))
        )
        assert [whole.get(key) for key in names.MESSAGE_ATTRIBUTES] == [
            expected.get(key) for key in names.MESSAGE_ATTRIBUTES
        ]
    (tmp_path / "sent.pb").write_bytes(b"".join(sent[1:]))
    result = cli("normalize", "--restore-history", tmp_path / "sent.pb")
    assert (result.returncode, "39 spans refer to a span that is not in the input" in result.stderr) == (
        2,
        True,
    )


def test_one_tenants_span_never_refers_to_anothers(start_collector, backend):
    config = pipeline(
        {"otlp_http": {"endpoint": backend.http_url, "auth": {"authenticator": "headers_setter"}}},
        receiver={"protocols": {"http": {"include_metadata": True}}},
        processors={"history": {}},
        extensions={"headers_setter": {"headers": [{"key": "x-tenant", "from_context": "x-tenant"}]}},
    )
    collector, trace_id = start_collector(config=config), new_id()
    for tenant, texts in (("one", ["a"]), ("two", ["a", "b"]), ("one", ["a", "b", "c"])):
        assert (
            post(collector.http_url, traces(call(trace_id, texts)), headers={"x-tenant": tenant}).status
            == 200
        )
    assert sorted(map(texts_of, backend.wait_for(3))) == [["a"], ["a", "b"], ["b", "c"]]


@pytest.mark.parametrize("later", [{"redact": {}}, {"probabilistic_sampler": {"sampling_percentage": 5}}])
def test_a_processor_that_could_break_a_reference_may_not_follow(later):
    with pytest.raises(ConfigError, match="so put it later"):
        build_config(pipeline({"debug": {}}, processors={"history": {}} | later))
