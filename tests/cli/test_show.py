"""Past traces in the terminal."""

import gzip
import json
import time
from importlib.util import find_spec

import pytest

from genai_collector.cli.demo import agent
from genai_collector.cli.viewer.index import Index, Query
from genai_collector.otlp.signals import SIGNALS
from genai_collector.otlp.splitting import counted
from tests.dialects.harness import MANIFEST, TRUTH, message, requests_of
from tests.holding.harness import FAILED, child, model_call, new_id, root
from tests.support.collector import cli
from tests.support.otlp import MESSAGES, traces

WIDE = {"COLUMNS": "200"}


def show(*arguments, stdin=b""):
    return cli("show", *arguments, stdin=stdin, env=WIDE)


def test_yesterdays_failure_is_found_in_the_services_own_output(start_collector):
    collector, hour = start_collector("--history", "new"), 3600 * 10**9
    for name, hours_ago, status in (
        ("old", 80, FAILED),
        ("failed", 20, FAILED | {"message": "quota"}),
        ("fine", 1, {}),
    ):
        start = time.time_ns() - hours_ago * hour
        collector.send(
            traces(
                root(
                    new_id(),
                    name,
                    status=status,
                    start_time_unix_nano=start,
                    end_time_unix_nano=start + 10**9,
                )
            )
        )
    collector.wait_until_drained()
    listed = show("--data-dir", collector.data_dir).stdout.splitlines()
    assert [line.split()[7] for line in listed[1:]] == ["old", "failed", "fine"]
    drawn = show("--data-dir", collector.data_dir, "--errors", "--since", "2d").stdout
    assert ("failed  +0 ms · 1.00 s" in drawn, "quota" in drawn, "old" in drawn) == (True, True, False)


@pytest.mark.parametrize("options", [(), ("--history", "new")])
def test_a_trace_is_a_tree_with_totals_and_each_message_once(tmp_path, options):
    lines = cli("normalize", *options, stdin=b"".join(agent.runs())).stdout.replace("\n", "\r\n\r\n")
    (tmp_path / "spans.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + lines.encode() * 2))
    drawn = show(tmp_path / "spans.gz", "--search", "PEACE lily").stdout
    for once in (
        "6 spans",
        "are turning brown",
        "thinking: Only the tip",
        "search_guides(",
        '"in_stock":12',
        "[image/png,",
        "└─ chat",
    ):
        assert drawn.count(once) == 1, once
    assert ("$0.0" in drawn.splitlines()[0]) == bool(find_spec("genai_prices"))


def test_filters():
    ids = [new_id() for _ in range(3)]
    data = (
        traces(model_call(ids[0], "first"), root(ids[0], "mine"))
        + traces(root(ids[1], "other"), service="b")
        + traces(root(ids[2], "third"))
    )
    for option, value, name in (
        ("--model", "gpt-4o", "mine"),
        ("--service", "b", "other"),
        ("--trace-id", ids[2].hex()[:8].upper(), "third"),
    ):
        assert show("-", option, value, stdin=data).stdout.splitlines()[1].startswith(name)
    assert (show("-", "--errors", stdin=data).returncode, show("-", "--since", "soon").returncode) == (1, 2)


def test_a_message_that_is_really_said_twice_is_shown_twice():
    trace_id, yes = new_id(), message("user", "yes")
    calls = [
        model_call(trace_id, "chat", {MESSAGES: json.dumps([yes] * count)}, start_time_unix_nano=count)
        for count in (1, 2)
    ]
    assert show("-", stdin=traces(*calls)).stdout.count("yes") == 2


def test_odd_traces_are_drawn_and_text_stays_text():
    trace_id, hostile = new_id(), "[red]x \x1b[2J"
    ring = [
        child(trace_id, hostile, span_id=bytes([one] * 8), parent_span_id=bytes([other] * 8))
        for one, other in ((1, 2), (2, 1))
    ]
    chain = [
        child(trace_id, "deep", span_id=(number + 9).to_bytes(8), parent_span_id=(number + 8).to_bytes(8))
        for number in range(1500)
    ]
    late = child(
        trace_id,
        "late",
        {MESSAGES: '[{"cut'},
        start_time_unix_nano=2**64 - 1,
        status=FAILED | {"message": hostile},
    )
    result = show("-", stdin=traces(*ring, *chain, late))
    assert (result.stdout.count(r"[red]x \x1b[2J"), result.stdout.count("deep"), "\x1b" in result.stdout) == (
        3,
        1500,
        False,
    )


def test_a_bad_line_is_named_and_the_rest_is_shown():
    result = show("-", stdin=b"{oops}\n" + cli("normalize", stdin=agent.runs()[0]).stdout.encode())
    assert (result.returncode, "stdin:1" in result.stderr, "Sunday" in result.stdout) == (2, True, True)


@pytest.mark.parametrize(
    "capture", [name for name in MANIFEST if "user.text" in MANIFEST[name]["facts_present"]]
)
def test_every_capture_shows_its_question(capture):
    index = Index()
    for signal, data in requests_of(capture):
        index.add_request(SIGNALS[signal], counted(SIGNALS[signal], data))
    steps = [step for each in index.traces(Query(), 100) for step in index.trace(each.trace_id)[0].steps]
    texts = [part.text for step in steps for message in step.new_messages for part in message.parts]
    assert any(TRUTH["facts"]["user.text"] in text for text in texts)
