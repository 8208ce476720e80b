"""The routing connector, and tenants that are told apart by their headers."""

from collections import Counter

import pytest

from genai_collector.otlp.signals import SIGNALS
from tests.support import otlp
from tests.support.backend import Answer
from tests.support.collector import cli, pipeline
from tests.support.net import eventually
from tests.support.otlp import key_values, span, traces


def with_metadata(config):
    config["receivers"]["otlp"] = {
        "protocols": {name: {"include_metadata": True} for name in ("grpc", "http")}
    }
    return config


def routed(backends, table, signal="traces", **settings):
    exporters = {f"otlp_http/{name}": {"endpoint": backend.http_url} for name, backend in backends.items()}
    config = with_metadata(pipeline(exporters, signals=(signal,)))
    config["connectors"] = {"routing": {"table": table, **settings}}
    config["service"]["pipelines"][signal]["exporters"] = ["routing"]
    for name in backends:
        config["service"]["pipelines"][f"{signal}/{name}"] = {
            "receivers": ["routing"],
            "exporters": [f"otlp_http/{name}"],
        }
    return config


def test_each_span_goes_to_its_first_route_only(start_backend, start_collector):
    backends = {name: start_backend() for name in ("audit", "a", "b", "c", "rest")}
    table = [
        {"condition": 'span.name == "to b"', "pipelines": ["traces/audit"], "action": "copy"},
        {"context": "request", "condition": 'request["X-Team"] == "a"', "pipelines": ["traces/a"]},
        {"context": "span", "condition": 'name == "to b"', "pipelines": ["traces/b"]},
        {"statement": 'route() where attributes["service.name"] == "c"', "pipelines": ["traces/c"]},
    ]
    collector = start_collector(config=routed(backends, table, default_pipelines=["traces/rest"]))
    assert otlp.post(collector.http_url, traces(span("by header")), headers={"x-team": "a"}).status == 200
    otlp.call(collector.grpc_url, traces(span("by metadata")), metadata=[("x-team", "a")]).result()
    collector.send(traces(span("to b"), span("to c"), service="c") + traces(span("to b"), span("other")))
    collector.wait_until_drained()
    assert {name: backend.names() for name, backend in backends.items()} == {
        "audit": ["to b"] * 2,
        "a": ["by header", "by metadata"],
        "b": ["to b"] * 2,
        "c": ["to c"],
        "rest": ["other"],
    }


def test_a_metric_is_divided_between_its_points_and_the_rest_is_counted(backend, start_collector):
    table = [{"context": "datapoint", "condition": 'attributes["team"] == "a"', "pipelines": ["metrics/a"]}]
    collector = start_collector(config=routed({"a": backend}, table, "metrics"))
    points = [{"attributes": key_values({"team": team}), "as_int": 1} for team in "aba"]
    metric = {"name": "m", "sum": {"is_monotonic": True, "data_points": points}}
    request = SIGNALS["metrics"].request(resource_metrics=[{"scope_metrics": [{"metrics": [metric]}]}])
    collector.send(request.SerializeToString(), "metrics")
    del request.resource_metrics[0].scope_metrics[0].metrics[0].sum.data_points[1]
    eventually(lambda: backend.accepted)
    assert SIGNALS["metrics"].request.FromString(backend.accepted[0].data) == request
    assert collector.metric("genai_collector_routing_unmatched_items_total") == 1


def test_a_retry_for_one_full_route_repeats_nothing_on_the_other(start_backend, start_collector):
    backends = {"a": start_backend(), "b": start_backend()}
    backends["a"].answer_with(503)
    config = routed(
        backends,
        [{"condition": 'span.name == "a"', "pipelines": ["traces/a"]}],
        default_pipelines=["traces/b"],
    )
    config["exporters"]["otlp_http/a"]["sending_queue"] = {"sizer": "bytes", "queue_size": "1KiB"}
    collector, request = start_collector(config=config), traces(span("a", padding=5000), span("b"))
    assert [otlp.post(collector.http_url, request).status for _ in range(2)] == [503, 503]
    backends["a"].answer_with(200)
    eventually(lambda: otlp.post(collector.http_url, request).status == 200)
    assert [backend.names() for backend in backends.values()] == [["a"], ["b"]]


def passing_tenants(backend, protocol="http", **service):
    setter = {"headers": [{"key": "X-Scope-OrgID", "from_context": "Tenant", "default_value": "nobody"}]}
    exporter = {"endpoint": getattr(backend, f"{protocol}_url"), "auth": {"authenticator": "headers_setter"}}
    return with_metadata(
        pipeline({f"otlp_{protocol}": exporter}, extensions={"headers_setter": setter}, **service)
    )


def send_as(collector, tenant):
    headers = {} if tenant == "nobody" else {"tenant": tenant}
    assert otlp.post(collector.http_url, traces(span(tenant)), headers=headers).status == 200


def by_tenant(backend):
    return Counter(
        (request.headers["x-scope-orgid"], each.name)
        for request in backend.accepted
        for each in otlp.items_of("traces", request.data)
    )


@pytest.mark.parametrize(("protocol", "workers"), [("http", 2), ("grpc", 1)])
def test_a_passed_header_survives_the_queue_and_a_crash(backend, start_collector, protocol, workers):
    backend.stop()
    collector = start_collector(config=passing_tenants(backend, protocol, workers=workers))
    for tenant in ["tenant-a", "tenant-b", "nobody"] * 5:
        send_as(collector, tenant)
    collector.kill()
    assert "15" in cli("queue", "status", "--data-dir", collector.data_dir).stdout
    backend.start()
    collector.start()
    backend.wait_for(15)
    assert by_tenant(backend) == {(tenant, tenant): 5 for tenant in ("tenant-a", "tenant-b", "nobody")}
    collector.wait_until_drained()
    assert "tenant-a" not in collector.log + otlp.fetch(f"{collector.admin_url}/metrics").body.decode()
    collector.stop()
    assert list(collector.data_dir.rglob("headers.json")) == []


def test_one_tenants_401_does_not_hold_up_the_rest(backend, start_collector):
    backend.respond = lambda request: Answer(401 if request.headers["x-scope-orgid"] == "locked" else 200)
    collector = start_collector(config=passing_tenants(backend))
    for tenant in ["locked", "open"] * 10:
        send_as(collector, tenant)
    backend.wait_for(10)
    assert collector.metric("genai_collector_set_aside_items") == 0
    backend.answer_with(200)
    backend.wait_for(20)
    assert by_tenant(backend) == {("open", "open"): 10, ("locked", "locked"): 10}


def test_more_tenants_than_are_active_at_once(backend, start_collector):
    collector = start_collector(config=passing_tenants(backend))
    backend.answer_with(503)
    for number in range(300):
        send_as(collector, f"t{number}")
    backend.answer_with(200)
    backend.wait_for(300)
    assert by_tenant(backend) == {(f"t{number}",) * 2: 1 for number in range(300)}


def test_cost_by_team_and_user(backend, start_collector):
    collector = start_collector(
        "--export",
        backend.http_url,
        "--resource",
        "team=search",
        "--usage-label",
        "team",
        "--usage-label",
        "user.id",
    )
    call = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o", "gen_ai.usage.input_tokens": 7}
    collector.send(traces(*(span(attributes=call | {"user.id": user}) for user in ("ann", "ann", 42))))
    tokens = "genai_collector_input_tokens_total"
    assert [collector.metric(tokens, team="search", user_id=user) for user in ("ann", "42")] == [14, 7]
