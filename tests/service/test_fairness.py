"""One sender, however slow, idle or extreme, does not cost the others."""

import gzip
import json
import resource
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from genai_collector.otlp.codec import json_encode
from genai_collector.otlp.codec.limits import MAX_ELEMENTS, MAX_NESTED_ELEMENTS
from genai_collector.otlp.codec.wire import delimited
from genai_collector.otlp.signals import TRACES
from tests.support.collector import COMMAND, pipeline
from tests.support.net import eventually
from tests.support.otlp import (
    MESSAGES,
    PROTOBUF,
    attributes_of,
    call,
    fetch,
    numbered,
    open_channel,
    post,
    span,
    traces,
)

EXPORT = f"/{TRACES.grpc_service}/Export"
IN_FLIGHT = "genai_collector_in_flight_bytes"
JSON = "application/json"
GZIP = {"Content-Encoding": "gzip"}
# HTTP/2's preface, empty settings, and the acknowledgement of the server's.
HANDSHAKE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0\4\0\0\0\0\0" + b"\0\0\0\4\1\0\0\0\0"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux says what a socket has received")


@pytest.fixture
def collector(backend, start_collector):
    return start_collector("--export", backend.http_url)


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30)


@contextmanager
def slow_link(url, rate=float("inf"), stall_after=float("inf")):
    """A relay whose connections share `rate` bytes a second, and each stall after some bytes."""
    shared, sockets = threading.Lock(), []

    def pump(source, target, is_upstream):
        passed = 0
        with suppress(OSError):
            while (not is_upstream or passed < stall_after) and (data := source.recv(8192)):
                if is_upstream:
                    with shared:
                        time.sleep(len(data) / rate)
                target.sendall(data)
                passed += len(data)

    def serve():
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], connect(url)
                far.settimeout(None)
                sockets.extend((near, far))
                for ends in ((near, far, True), (far, near, False)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            for each in (listener, *sockets):
                with suppress(OSError), each:
                    each.shutdown(socket.SHUT_RDWR)


def assert_others_pass(collector):
    for padding in (0, 600_000):
        assert post(collector.http_url, numbered([1], padding)).status == 200
        assert call(collector.grpc_url, numbered([1], padding)).code().name == "OK"


def test_grpc_senders_that_share_a_slow_link_all_succeed(collector):
    with slow_link(collector.grpc_url, rate=1e6) as url, ThreadPoolExecutor(8) as pool:
        codes = pool.map(lambda n: call(url, numbered([n], padding=500_000)).code().name, range(8))
        assert list(codes) == ["OK"] * 8


@on_linux
@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_slow_senders_that_exceed_the_budget_together_all_get_through(start_collector, transport):
    collector = start_collector(config=pipeline({"debug": None}, memory_budget="1MiB"))
    body = numbered([1], padding=500_000)

    def is_accepted(url):
        return post(url, body).status == 200 if transport == "http" else call(url, body).code().name == "OK"

    with slow_link(getattr(collector, f"{transport}_url"), rate=2e6) as url, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: eventually(lambda: is_accepted(url), timeout=90), range(8)))


@pytest.mark.parametrize(("connections", "calls"), [(1, 30), (6, 100)])
def test_silent_grpc_calls_cost_others_nothing(collector, connections, calls):
    done = threading.Event()
    with ExitStack() as stack:
        channels = [stack.enter_context(open_channel(collector.grpc_url)) for _ in range(connections)]
        stack.callback(done.set)
        silent = [each.stream_unary(EXPORT).future(iter(done.wait, True)) for each in channels * calls]
        for _ in range(5):
            assert_others_pass(collector)
        assert not any(each.done() for each in silent)


@on_linux
def test_grpc_calls_that_stall_halfway_are_charged_and_lose_their_room(collector):
    body = numbered([1], padding=3_000_000)
    with slow_link(collector.grpc_url, stall_after=2_000_000) as url, ExitStack() as stack:
        channels = [stack.enter_context(open_channel(url)) for _ in range(8)]
        stalled = [each.unary_unary(EXPORT).future(body) for each in channels]
        eventually(lambda: 15e6 < collector.metric(IN_FLIGHT) < 17e6)
        channels = [stack.enter_context(open_channel(url)) for _ in range(20)]
        stalled += [each.unary_unary(EXPORT).future(body) for each in channels]
        eventually(lambda: sum(each.done() for each in stalled) >= 15)
        assert_others_pass(collector)
        assert {each.code().name for each in stalled if each.done()} == {"UNAVAILABLE"}


def test_stalled_http_uploads_cost_others_nothing(collector):
    head = (
        f"POST /v1/traces HTTP/1.1\r\nHost: x\r\nContent-Length: 900000\r\nContent-Type: {PROTOBUF}\r\n\r\n"
    )
    with ExitStack() as stack:
        for _ in range(300):
            upload = stack.enter_context(connect(collector.http_url))
            upload.setblocking(False)
            upload.send(head.encode() + bytes(400_000))
        eventually(lambda: collector.metric(IN_FLIGHT) > 16e6)
        assert_others_pass(collector)


@pytest.mark.parametrize(
    "idlers",
    [
        [("http", b"")],
        [("admin", b"")],
        [("grpc", b"")],
        [("grpc", HANDSHAKE)],
        [("http", b"POST"), ("grpc", b"")],
    ],
    ids=["http", "admin", "grpc", "http2", "both"],
)
def test_idle_connections_leave_descriptors_for_everyone(backend, start_collector, idlers):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    backend.stop()
    limited = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", *COMMAND]
    collector = start_collector("--export", backend.http_url, command=limited)
    with ExitStack() as stack:
        for port, greeting in idlers * 1100:
            with suppress(ConnectionError):
                stack.enter_context(connect(getattr(collector, f"{port}_url"))).sendall(greeting)
        assert fetch(f"{collector.admin_url}/healthz").status == 200
        collector.send(numbered([1]))
        eventually(lambda: call(collector.grpc_url, numbered([2])).code().name == "OK", timeout=10)
        assert collector.queue_files()
        backend.start()
        assert sorted(each.name for each in backend.wait_for(2)) == ["1", "2"]


def nest(tags, content):
    for tag in reversed(tags):
        content = delimited(bytes([tag]), content)
    return content


def test_too_many_elements_are_refused_at_every_level(backend, collector):
    many, more = MAX_ELEMENTS + 1, MAX_NESTED_ELEMENTS + 1
    for signal, path, tag, count in [
        ("traces", b"", b"\x0a", many),
        ("logs", b"\x0a", b"\x12", many),
        ("metrics", b"\x0a\x12", b"\x12", many),
        ("traces", b"\x0a\x0a", b"\x0a", many),  # A resource's attributes.
        ("logs", b"\x0a\x12\x0a", b"\x1a", many),  # A scope's attributes.
        ("traces", b"\x0a\x12\x12", b"\x6a", many),  # Links.
        ("metrics", b"\x0a\x12\x12\x2a", b"\x0a", many),  # Data points.
        ("traces", b"\x0a\x12\x12\x5a", b"\x1a", more),  # An event's attributes.
        ("metrics", b"\x0a\x12\x12\x2a\x0a", b"\x2a", more),  # Exemplars.
        ("logs", b"\x0a\x12\x12\x2a\x2a", b"\x0a", more),  # The values in a body.
    ]:
        body = gzip.compress(nest(path, (tag + b"\0") * count), 1)
        reply = post(collector.http_url, body, signal, headers=GZIP)
        assert (reply.status, b"at most" in reply.body) == (400, True), path
    for document in (b'{"resourceSpans":[%b{}]}', b'{"resourceSpans":[{"resource":{"attributes":[%b{}]}}]}'):
        # What follows the limit is not JSON, so this answer shows that it was never read.
        body = gzip.compress(document % (b"{}," * (many + 50_000) + b"?"), 1)
        reply = post(collector.http_url, body, content_type=JSON, headers=GZIP)
        assert (reply.status, b"at most" in reply.body) == (400, True)
    assert call(collector.grpc_url, b"\x0a\x00" * many).code().name == "INVALID_ARGUMENT"
    assert backend.attempts == []


def test_a_span_with_too_many_elements_to_open_arrives_as_it_came(backend, collector):
    crowded = span(attributes={"gen_ai.usage.input_tokens": "7"}).SerializeToString() + b"\x5a\0" * 500_000
    collector.send(nest(b"\x0a\x12\x12", crowded))
    (arrived,) = backend.wait_for(1)
    assert (attributes_of(arrived), len(arrived.events)) == ({"gen_ai.usage.input_tokens": "7"}, 500_000)
    assert collector.metric("genai_collector_unreadable_attributes_total", reason="too_large") == 1


def test_large_grpc_requests_that_come_together_all_arrive(start_collector):
    collector = start_collector(config=pipeline({"debug": None}))
    body = numbered([1], padding=1_000_000) * 28
    with ThreadPoolExecutor(6) as pool:
        list(
            pool.map(
                lambda _: eventually(lambda: call(collector.grpc_url, body).code().name == "OK"), range(6)
            )
        )
    assert collector.metric("otelcol_receiver_accepted_spans_total") == 6 * 28
    collector.wait_for_metric(IN_FLIGHT, 0)


@pytest.mark.parametrize("transport", ["grpc", "json"])
def test_others_pass_while_a_span_of_many_parts_is_rewritten(backend, collector, transport):
    parts = [{"type": "reasoning", "content": str(number)} for number in range(400_000)]
    body = traces(span("large", {MESSAGES: json.dumps([{"role": "assistant", "parts": parts}])}))
    with ThreadPoolExecutor(1) as pool:
        if transport == "grpc":
            large = pool.submit(lambda: call(collector.grpc_url, body).code().name == "OK")
        else:
            text = gzip.compress(json_encode.encode(TRACES, body), 1)
            large = pool.submit(lambda: post(collector.http_url, text, "traces", JSON, GZIP).status == 200)
        while not large.done():
            assert_others_pass(collector)
        assert large.result()
    (arrived,) = eventually(lambda: [each for each in backend.items() if each.name == "large"])
    (message,) = json.loads(attributes_of(arrived)[MESSAGES])
    assert message["parts"] == [part | {"type": "thinking"} for part in parts]
