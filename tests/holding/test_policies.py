"""Which traces each policy keeps."""

import json
from collections import Counter
from pathlib import Path

import pytest

from genai_collector.config.errors import ConfigError
from genai_collector.config.model import build_config
from tests.holding import cases
from tests.holding.harness import ERRORS, FAILED, child, model_call, new_id, root, spans_out
from tests.support.collector import cli, pipeline
from tests.support.otlp import traces

# By seed, the spans that the Go Collector kept, as the bits of a number. `make test-interop` checks these.
RECORDED = json.loads((Path(__file__).parents[1] / "data/tail_sampling.json").read_text())


def kept(policies, *requests, before=None):
    processors = (before or {}) | {"tail_sampling": {"policies": policies}}
    return sorted(each.name for each in spans_out(processors, [("traces", each) for each in requests]))


def policy(kind, **settings):
    return [{"name": kind, "type": kind} | ({kind: settings} if settings else {})]


@pytest.mark.parametrize("seed", range(60))
def test_the_same_traces_are_kept_as_by_the_go_collector(seed):
    assert (
        f"{sum(1 << int(name) for name in kept(cases.policies(seed), *cases.requests())):x}" == RECORDED[seed]
    )


def call(trace_id, name, tokens, **fields):
    counts = {"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 100}
    return model_call(trace_id, name, counts | {"gen_ai.provider.name": "openai"}, **fields)


def test_tokens_and_cost_add_up_over_requests_with_each_call_counted_once():
    twice, two = new_id(), new_id()
    outer = call(twice, "outer", 400_000)
    agent = child(
        twice, "agent", {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 400_000}
    )
    requests = [
        traces(call(twice, "inner", 400_000, parent_span_id=outer.span_id), call(two, "first", 400_000)),
        *[traces(outer, agent)] * 2,
        traces(call(two, "second", 300_000)),
    ]
    assert kept(policy("tokens", min_tokens=500_000), *requests) == ["first", "second"]
    assert kept(policy("cost", min_usd=1.5), *requests) == ["first", "second"]
    own_prices = {"usage": {"prices": {"gpt-4o": {"input": 0.1, "output": 0}}}}
    assert kept(policy("cost", min_usd=1.5), *requests, before=own_prices) == []


def test_a_finish_reason_a_failed_tool_and_any_genai_span():
    ids = {name: new_id() for name in ("cut", "whole", "tool", "http", "dialect")}
    request = traces(
        model_call(ids["cut"], "cut", {"gen_ai.response.finish_reasons": ["LENGTH"]}),
        model_call(ids["whole"], "whole", {"gen_ai.response.finish_reasons": ["stop"]}, status=FAILED),
        child(ids["tool"], "tool", {"gen_ai.operation.name": "execute_tool"}, status=FAILED),
        child(ids["http"], "http", {"url.path": "/about/gen_ai.html"}, status=FAILED),
        child(ids["dialect"], "dialect", {"openinference.span.kind": "LLM"}),
    )
    assert kept(policy("finish_reason", values=["length"]), request) == ["cut"]
    assert kept(policy("failed_tool"), request) == ["tool"]
    assert kept(policy("genai"), request) == ["cut", "dialect", "tool", "whole"]


def test_a_rate_keeps_whole_traces_up_to_its_burst():
    request = traces(
        *(child(trace_id, trace_id.hex()) for trace_id in (new_id() for _ in range(20)) for _ in range(3))
    )
    names = Counter(kept(policy("rate_limiting", spans_per_second=0, burst_capacity=10), request))
    assert list(names.values()) == [3, 3, 3]


def test_a_trace_above_the_largest_size_is_dropped():
    small, large = new_id(), new_id()
    request = traces(root(small, "small", status=FAILED), root(large, "large", padding=5000, status=FAILED))
    sampler = {"policies": [ERRORS], "maximum_trace_size_bytes": 4000}
    assert [each.name for each in spans_out({"tail_sampling": sampler}, [("traces", request)])] == ["small"]


def test_the_offline_command_decides_at_the_end_of_its_input(tmp_path):
    ids = [new_id() for _ in range(3)]
    first = traces(
        model_call(ids[0], "failed later"),
        model_call(ids[1], "fine"),
        child(ids[2], "not GenAI", status=FAILED),
    )
    (tmp_path / "spans.pb").write_bytes(first + traces(child(ids[0], "error", status=FAILED)))
    result = cli("normalize", "--sample", 0, "--only-genai", tmp_path / "spans.pb")
    groups = [group for line in result.stdout.splitlines() for group in json.loads(line)["resourceSpans"]]
    assert {span["name"] for group in groups for span in group["scopeSpans"][0]["spans"]} == {
        "failed later",
        "error",
    }
    assert "not with tail_sampling" in cli("normalize", "--diff", "--sample", 5, tmp_path / "spans.pb").stderr


@pytest.mark.parametrize(
    ("policies", "problem"),
    [
        ([], "name at least one"),
        ([ERRORS, ERRORS], "a name of its own"),
        (policy("latency"), "needs its settings under `latency`"),
        (policy("latancy"), "latency"),
        (policy("ottl_condition", span=["name =="]), "condition 1"),
        (policy("string_attribute", key="a", values=["("], enabled_regex_matching=True), "not valid RE2"),
    ],
)
def test_a_mistake_in_a_policy_is_named(policies, problem):
    with pytest.raises(ConfigError, match=problem):
        build_config(pipeline({"debug": {}}, processors={"tail_sampling": {"policies": policies}}))
