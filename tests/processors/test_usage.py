import itertools
import os
import stat
from struct import Struct

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from genai_collector.component.host import Host
from genai_collector.genai import names
from genai_collector.processors.usage import PriceSettings, UsageSettings, prices, table
from genai_collector.processors.usage.call import Tokens
from genai_collector.processors.usage.processor import Usage
from tests.processors.harness import processed, run
from tests.support.metrics import total
from tests.support.otlp import attributes_of, items_of, key_values, logs, span, traces

genai_prices = pytest.importorskip("genai_prices")

NOW = 1_780_000_000 * 10**9
TRACE = b"t" * 16
CHAT = {
    names.OPERATION_NAME: "chat",
    names.PROVIDER_NAME: "anthropic",
    names.REQUEST_MODEL: "claude-sonnet-4-5",
    names.INPUT_TOKENS: 1000,
    names.OUTPUT_TOKENS: 100,
}
CACHED = {names.CACHE_READ_TOKENS: 600, names.CACHE_CREATION_TOKENS: 200}


def usage(data_dir=None, **options):
    return Usage(UsageSettings(**options), Host("usage", data_dir))


def call(attributes=None, **fields):
    times = {"start_time_unix_nano": NOW, "end_time_unix_nano": NOW + 10**9, "trace_id": TRACE}
    return span(attributes=CHAT | (attributes or {}), **times | fields)


def counted():
    return total("calls_total"), total("input_tokens_total"), total("output_tokens_total")


def cost_of(attributes, **options):
    return processed(CHAT | attributes, usage(**options)).get(names.COST_USD)


def test_a_call_is_priced_and_counted_by_its_labels():
    (result,) = items_of("traces", run(traces(call(CACHED | {names.REASONING_TOKENS: 40})), usage()))
    cost = (200 * 3 + 600 * 0.3 + 200 * 3.75 + 100 * 15) / 1e6
    assert attributes_of(result)[names.COST_USD] == pytest.approx(cost)
    labels = {"service": "shop", "provider": "anthropic", "model": "claude-sonnet-4-5", "operation": "chat"}
    amounts = [total(f"{kind}_tokens_total", **labels) for kind in Tokens._fields]
    assert amounts == [1000, 100, 600, 200, 40]
    assert total("cost_usd_total", **labels) == pytest.approx(cost)
    assert total("calls_total", outcome="ok") == total("call_duration_seconds") == 1


def test_the_senders_cost_stays_and_is_counted():
    assert cost_of({names.COST_USD: 0.5}) == total("cost_usd_total") == 0.5


def test_own_prices_come_first_and_work_without_the_catalogue(monkeypatch, caplog):
    own = {"anthropic/claude-sonnet-4-5": PriceSettings(1, 2, cache_read=0), "Mine": PriceSettings(10, 0)}
    assert cost_of(CACHED, prices=own) == pytest.approx((400 * 1 + 100 * 2) / 1e6)
    monkeypatch.setattr(prices, "find_spec", lambda _: None)
    assert cost_of({names.REQUEST_MODEL: "mine-2026-01-01"}, prices=own) == pytest.approx(0.01)
    assert cost_of({}) is None
    assert ".[cost]" in caplog.text
    assert total("input_tokens_total") == 3000


@pytest.mark.parametrize(
    ("provider", "model", "known"),
    [
        ("anthropic", "claude-sonnet-4-5-20250929", True),
        ("aws.bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", True),
        ("gcp.vertex_ai", "claude-sonnet-4-5@20250929", True),
        ("gcp.gen_ai", "models/gemini-2.5-flash", True),
        ("gcp.gemini", "gemini-2.5-pro-preview-05-06", True),
        ("azure.ai.openai", "gpt-4o", True),
        ("openai", "ft:gpt-4o-mini-2024-07-18:acme::a1b2", True),
        ("x_ai", "grok-3", True),
        ("a-gateway", "openai/gpt-4o", True),
        ("", "gpt-5-mini-2026-01-01", True),
        ("anthropic", "claude-sonnet-4-5-madeup", False),
        ("anthropic", "claude-sonnet-4-99", False),
        ("openai", "no-such-model", False),
        ("ollama", "deepseek-chat", False),
    ],
)
def test_only_a_known_model_gets_a_price(provider, model, known):
    assert (cost_of({names.PROVIDER_NAME: provider, names.REQUEST_MODEL: model}) is not None) == known
    assert total("unpriced_calls_total") == (not known)


def test_a_retry_and_a_second_pipeline_are_priced_but_not_counted():
    request = traces(call())
    assert run(request, usage()) == run(request, usage()) != request
    assert counted() == (1, 1000, 100)


RESPONSE = {names.RESPONSE_ID: "msg_0123456789abcdefghij"}
RECORD = LogRecord(trace_id=TRACE, span_id=b"wrapping", attributes=key_values(CHAT))
REPORTS = {
    "same response": [call(RESPONSE), call(RESPONSE, trace_id=b"o" * 16)],
    "wrapper and log": [call(span_id=b"wrapping"), call(RESPONSE, parent_span_id=b"wrapping"), RECORD],
    "wrapper with no usage": [
        call({names.INPUT_TOKENS: 0, names.OUTPUT_TOKENS: 0}, span_id=b"wrapping"),
        call(parent_span_id=b"wrapping"),
    ],
    "agent": [
        call({names.OPERATION_NAME: "invoke_agent"}, span_id=b"an agent"),
        call(parent_span_id=b"an agent"),
    ],
}


@pytest.mark.parametrize(
    "reports",
    [
        pytest.param(order, id=name)
        for name, reports in REPORTS.items()
        for order in itertools.permutations(reports)
    ],
)
def test_reports_of_one_call_count_once_in_any_order(reports):
    for report in reports:
        if report is RECORD:
            run(logs(report), usage(), signal="logs")
        else:
            run(traces(report), usage())
    assert counted() == (1, 1000, 100)
    assert total("call_duration_seconds") == 1
    assert total("cost_usd_total") == pytest.approx(0.0045)


def test_calls_that_only_look_alike_all_count():
    siblings = [call(parent_span_id=b"an agent") for _ in range(2)]
    reused_id = [
        call({names.RESPONSE_ID: "chatcmpl-7"}, end_time_unix_nano=NOW + hours * 3600 * 10**9)
        for hours in (1, 2)
    ]
    run(traces(*siblings, *reused_id), usage())
    assert counted() == (4, 4000, 400)


def test_an_agent_span_gets_no_price():
    assert cost_of({names.OPERATION_NAME: "invoke_agent"}) is None


@pytest.mark.parametrize("outcome", ["cancelled", "awaiting_user", "error"])
def test_a_requested_stop_is_not_an_error(outcome):
    reason = {} if outcome == "error" else {names.TERMINATION_REASON: outcome}
    run(traces(call(reason, status={"code": 2})), usage())
    assert total("calls_total") == total("calls_total", outcome=outcome) == 1


@pytest.mark.parametrize(
    "odd", [-5, 2**63 - 1, float("nan"), float("inf"), "many", [1], {"a": 1}, True, None, b"\xff"]
)
def test_odd_values_count_as_nothing(odd):
    keys = (names.INPUT_TOKENS, names.CACHE_READ_TOKENS, names.RESPONSE_MODEL, names.RESPONSE_ID)
    run(traces(call(dict.fromkeys(keys, odd), start_time_unix_nano=2**64 - 1)), usage())
    assert counted() == (1, 0, 100)


def test_label_sets_are_capped():
    run(traces(*(call({names.REQUEST_MODEL: f"model-{number}"}) for number in range(1200))), usage())
    assert total("calls_total", model="_overflow") == 200
    assert total("input_tokens_total") == 1200 * 1000


@pytest.mark.parametrize(("scarce", "count"), [("_BUCKETS", 4), ("_ENTRIES", 16)])
def test_the_table_is_private_and_forgets_only_the_oldest(tmp_path, monkeypatch, scarce, count):
    monkeypatch.setattr(table, scarce, count)
    record = Struct("<Q")
    writer, reader = (table.Table(record, tmp_path / "seen") for _ in range(2))
    for number in range(500):
        writer.swap(b"%d" % number, writer.add(record.pack(number)))
    assert [reader.get(b"%d" % number) for number in (0, 490, 499)] == [None, (490,), (499,)]
    assert stat.S_IMODE(os.stat(tmp_path / "seen").st_mode) == 0o600


def test_an_unusable_data_folder_still_counts(tmp_path, caplog):
    run(traces(call()), usage(tmp_path / "missing"))
    assert counted() == (1, 1000, 100)
    assert "cannot use" in caplog.text


@pytest.mark.parametrize("signal", ["traces", "logs"])
def test_the_cost_is_written_on_spans_and_log_records(signal):
    data = traces(call()) if signal == "traces" else logs(RECORD)
    (result,) = items_of(signal, run(data, usage(), signal=signal))
    assert attributes_of(result) == CHAT | {names.COST_USD: pytest.approx(0.0045)}
