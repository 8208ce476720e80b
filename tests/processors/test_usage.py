import itertools
import json
import os
import stat
from datetime import UTC, datetime
from struct import Struct

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from genai_collector.component.host import Host
from genai_collector.genai import names
from genai_collector.processors.usage import PriceSettings, UsageSettings, ledger, prices, table
from genai_collector.processors.usage.call import Tokens
from genai_collector.processors.usage.processor import Usage
from tests.processors.harness import CAPTURE_NAMES, TRUTH, captured, normalize, processed, run
from tests.support.metrics import total
from tests.support.otlp import CAPTURES, attributes_of, items_of, key_values, logs, span, traces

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


@pytest.fixture(autouse=True)
def _nothing_is_remembered():
    ledger.ledger_for.cache_clear()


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


def test_prices_equal_the_librarys_for_every_model_tier_and_date():
    from genai_collector.processors.usage import catalogue

    moments = [datetime(2025, 1, 1, 3, tzinfo=UTC), datetime(2027, 1, 1, 20, tzinfo=UTC)]
    compared = 0
    for provider in catalogue._PROVIDERS:
        for model in provider.models:
            schedule = catalogue._Schedule(model)
            for moment, size in itertools.product(moments[schedule._only is not None :], (200_000, 300_000)):
                rates = schedule.rates(int(moment.timestamp()) * 10**9, size)
                used = genai_prices.Usage(
                    input_tokens=size,
                    output_tokens=90,
                    cache_read_tokens=700,
                    cache_write_tokens=50,
                    output_reasoning_tokens=30,
                )
                expected = model.calc_price(used, provider, genai_request_timestamp=moment).total_price
                assert (rates.cost(Tokens(size, 90, 700, 50, 30)) if rates else 0) == pytest.approx(
                    float(expected)
                )
                compared += 1
    assert compared > 1000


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


# These emitters leave the usage out of a streamed call.
NO_STREAM_USAGE = ("openllmetry-anthropic-0.40.14", "openllmetry-openai-0.40.14")
# The providers report cache creation only through Anthropic's API, and reasoning only through the others.
NOT_SENT = {
    "anthropic": "reasoning",
    "chat": "cache_creation",
    "responses": "cache_creation",
    "gemini": "cache_creation",
}
# Counts that stand nowhere in a capture, as (API, step, kind) with "*" for any.
OMITTED = {
    "litellm-1.115.1-otelv2": [("chat", "*", "reasoning")],
    "openlit-1.45.0": [("chat", "*", "reasoning")],
    "openllmetry-openai-0.40.14": [("chat", "*", "reasoning")],
    "openllmetry-openai-0.62.4": [("chat", "stream", "reasoning")],
    **{
        f"otel-openai-v2-2.4b0-{form}": [("chat", "*", "cache_read"), ("chat", "*", "reasoning")]
        for form in ("event", "legacy", "span")
    },
    "strands-agents-1.72.0": [("chat", "*", "reasoning")],
    "vercel-ai-5.0.299": [
        (api, "main", kind) for api in ("chat", "responses") for kind in ("cache_read", "reasoning")
    ],
    "vercel-ai-7.0.185": [("*", "*", "reasoning")],
}


def is_reported(name, api, step, kind):
    omitted = any(
        its_api in (api, "*") and its_step in (step, "*") and its_kind == kind
        for its_api, its_step, its_kind in OMITTED.get(name, ())
    )
    return not (omitted or NOT_SENT[api] == kind or (step == "stream" and name in NO_STREAM_USAGE))


@pytest.mark.parametrize("name", CAPTURE_NAMES)
def test_each_captures_tokens_equal_the_truth(name):
    files = json.loads((CAPTURES / "manifest.json").read_text())[name]["files"]
    # Each API was put through the same conversation. One capture sent both of its APIs at exit.
    apis = {file["step"].removesuffix(":main") for file in files if file["step"].endswith(":main")}
    for signal, data in [*captured(name)] * 2:
        run(data, normalize(), usage(), signal=signal)
    for kind in Tokens._fields:
        assert total(f"{kind}_tokens_total") == sum(
            each["usage"][f"{kind}_tokens"]
            for api in apis or ("chat", "anthropic")
            for step in ("main", "stream")
            for each in TRUTH[step]
            if is_reported(name, api, step, kind)
        ), kind
    assert total("unpriced_calls_total") == 0


@pytest.mark.parametrize("name", ["logfire-6.3.0", "logfire-6.3.0-v1"])
def test_a_logfire_stream_is_one_call(name):
    for signal, data in captured(name):
        run(data, normalize(), usage(), signal=signal)
    assert (total("calls_total", outcome="ok"), total("calls_total", outcome="error")) == (9, 3)


def test_litellms_raw_span_adds_nothing_when_it_comes_first():
    spans = [each for signal, data in captured("litellm-1.115.1") for each in items_of(signal, data)]
    run(traces(*reversed(spans)), normalize(), usage())
    assert counted() == (8, 2064, 366)


@pytest.mark.parametrize("signal", ["traces", "logs"])
def test_the_cost_is_written_on_spans_and_log_records(signal):
    data = traces(call()) if signal == "traces" else logs(RECORD)
    (result,) = items_of(signal, run(data, usage(), signal=signal))
    assert attributes_of(result) == CHAT | {names.COST_USD: pytest.approx(0.0045)}
