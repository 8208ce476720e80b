import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from types import SimpleNamespace

import grpc
import pytest
import trustme

from genai_collector.config.addresses import Address
from genai_collector.net.proxy import proxy_for
from tests.support.backend import Answer
from tests.support.collector import pipeline
from tests.support.net import eventually
from tests.support.otlp import call, fetch, numbered, post


@pytest.fixture
def pki(tmp_path):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1", "backend.test")
    pem = {
        "ca": authority.cert_pem,
        "cert": certificate.cert_chain_pems[0],
        "key": certificate.private_key_pem,
    }
    for name, blob in pem.items():
        blob.write_to_path(tmp_path / name)

    def context(purpose, identify=True):
        made = ssl.create_default_context(purpose, cafile=tmp_path / "ca")
        made.verify_mode = ssl.CERT_REQUIRED
        if identify:
            certificate.configure_cert(made)
        return made

    files = {f"{name}_file": str(tmp_path / name) for name in pem}
    return SimpleNamespace(files=files, context=context, **{name: blob.bytes() for name, blob in pem.items()})


def test_mutual_tls_on_receivers(pki, start_collector):
    tls = {"client_ca_file": pki.files.pop("ca_file"), **pki.files}
    collector = start_collector(
        config=pipeline({"debug": None}, receiver={"protocols": {"grpc": {"tls": tls}, "http": {"tls": tls}}})
    )
    assert post(collector.http_url, numbered([1]), tls=pki.context(ssl.Purpose.SERVER_AUTH)).status == 200
    with pytest.raises(OSError):
        post(collector.http_url, numbered([1]), tls=pki.context(ssl.Purpose.SERVER_AUTH, identify=False))
    for files, code in [((pki.ca, pki.key, pki.cert), "OK"), ((pki.ca,), "UNAVAILABLE")]:
        assert (
            call(collector.grpc_url, numbered([1]), credentials=grpc.ssl_channel_credentials(*files))
            .code()
            .name
            == code
        )


def test_bearer_tokens_on_receivers(start_collector):
    auth = {"authenticator": "bearertokenauth"}
    receiver = {"protocols": {"grpc": {"auth": auth}, "http": {"auth": dict(auth)}}}
    collector = start_collector(
        config=pipeline(
            {"debug": None}, receiver, extensions={"bearertokenauth": {"tokens": ["old", "sesame"]}}
        )
    )
    for header, admitted in [
        ("Bearer sesame", True),
        ("bearer old", True),
        ("Bearer sesam", False),
        ("sesame", False),
        ("", False),
    ]:
        assert post(collector.http_url, numbered([1]), headers={"Authorization": header}).status == (
            200 if admitted else 401
        )
        code = call(collector.grpc_url, numbered([1]), metadata=[("authorization", header)]).code().name
        assert code == ("OK" if admitted else "UNAUTHENTICATED")
    assert "sesam" not in collector.log


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_exporters_check_the_server_show_a_certificate_and_reread_their_token(
    pki, start_backend, start_collector, tmp_path, transport
):
    credentials = grpc.ssl_server_credentials([(pki.key, pki.cert)], pki.ca, require_client_auth=True)
    backend = start_backend(http_tls=pki.context(ssl.Purpose.CLIENT_AUTH), grpc_tls=credentials)
    backend.respond = lambda request: Answer(
        200 if request.headers["authorization"] == "Bearer fresh" else 401
    )
    (tmp_path / "token").write_text("expired\n")
    endpoint = getattr(backend, f"{transport}_url")
    exporters = {
        f"otlp_{transport}": {
            "endpoint": endpoint,
            "tls": pki.files,
            "auth": {"authenticator": "bearertokenauth"},
        },
        f"otlp_{transport}/untrusting": {"endpoint": endpoint},
    }
    collector = start_collector(
        config=pipeline(exporters, extensions={"bearertokenauth": {"filename": str(tmp_path / "token")}})
    )
    collector.send(numbered([1]))
    eventually(lambda: backend.attempts)
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbffresh\r\n")
    assert backend.wait_for(1)
    assert collector.metric("genai_collector_queue_items", exporter=f"otlp_{transport}/untrusting") == 1


@pytest.fixture
def proxy():
    """Carries any request to the loopback port that it names."""

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            head = self.request.recv(65536)
            port = int(head.split()[1].split(b":")[-1].split(b"/")[0])
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                if head.startswith(b"CONNECT"):
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    upstream.sendall(head)
                threading.Thread(target=pump, args=(upstream, self.request), daemon=True).start()
                pump(self.request, upstream)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_address[1]}"
    server.shutdown()


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy"])
def test_both_transports_use_the_proxy_except_for_loopback(backend, export, start_collector, proxy, variable):
    # Only the proxy is ever asked for this name.
    remote = [argument.replace("127.0.0.1", "backend.test") for argument in export]
    start_collector(*remote, env={variable: proxy}).send(numbered([1]))
    backend.wait_for(1)
    start_collector(*export, env={variable: "http://127.0.0.1:1"}).send(numbered([2]))
    assert len(backend.wait_for(2)) == 2


def test_no_proxy(monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", ".svc.test, 192.0.2.0/24")
    hosts = ("a.svc.test", "192.0.2.7", "localhost", "other.test")
    assert [proxy_for(Address(host, 443), True) for host in hosts] == [
        None,
        None,
        None,
        "http://proxy.test:3128",
    ]


def test_cors_is_off_unless_configured(start_collector):
    def allowed(collector, origin):
        preflight = fetch(f"{collector.http_url}/v1/traces", "OPTIONS", headers={"Origin": origin})
        export = post(collector.http_url, b"", headers={"Origin": origin})
        return [reply.headers["Access-Control-Allow-Origin"] for reply in (preflight, export)]

    assert allowed(start_collector(), "https://app.example") == [None, None]
    receiver = {"protocols": {"http": {"cors": {"allowed_origins": ["https://*.example"]}}}}
    collector = start_collector(config=pipeline({"debug": None}, receiver))
    assert allowed(collector, "https://app.example") == ["https://app.example"] * 2
    assert allowed(collector, "https://app.example.test") == [None, None]
