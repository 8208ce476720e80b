"""Each authenticator, against a server that checks."""

import base64
import hashlib
import hmac
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import bcrypt
import grpc
import pytest

from tests.support import otlp
from tests.support.backend import Answer
from tests.support.collector import pipeline
from tests.support.net import eventually
from tests.support.otlp import span, traces


def basic(user, password):
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def exporting(url, kind, settings, exporter="otlp_http"):
    return pipeline(
        {exporter: {"endpoint": url, "auth": {"authenticator": kind}}}, extensions={kind: settings}
    )


def test_basic_on_both_sides(backend, start_collector, tmp_path):
    hashed = bcrypt.hashpw(b"two", bcrypt.gensalt(4)).decode().replace("$2b$", "$2y$")
    sha = base64.b64encode(hashlib.sha1(b"three").digest()).decode()
    (tmp_path / "users").write_bytes(f"\ufeff# users\r\n\r\nbo:{hashed}\r\ncy:{{SHA}}{sha}\r\n".encode())
    users = {"htpasswd": {"file": str(tmp_path / "users"), "inline": "ann:o:ne"}}
    config = pipeline({"otlp_http": {"endpoint": backend.http_url}}, extensions={"basicauth": users})
    config["receivers"]["otlp"] = {
        "protocols": {name: {"auth": {"authenticator": "basicauth"}} for name in ("grpc", "http")}
    }
    server, data = start_collector(config=config), traces(span())
    right = [basic("ann", "o:ne"), basic("bo", "two"), basic("cy", "three")]
    wrong = [basic("ann", "two"), basic("bo", hashed), basic("dee", ""), "Basic !", "Bearer a", ""]
    replies = [otlp.post(server.http_url, data, headers={"Authorization": each}) for each in right + wrong]
    assert [reply.status for reply in replies] == [200] * 3 + [401] * 6
    assert replies[-1].headers["WWW-Authenticate"].startswith("Basic")
    assert otlp.call(server.grpc_url, data).code() == grpc.StatusCode.UNAUTHENTICATED
    client = {"client_auth": {"username": "bo", "password": "two"}}
    for url, exporter in ((server.http_url, "otlp_http"), (server.grpc_url, "otlp_grpc")):
        start_collector(config=exporting(url, "basicauth", client, exporter)).send(data)
    assert len(backend.wait_for(5)) == 5


@pytest.fixture
def token_server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            in_form = form.pop("client_id", None) == ["me"] and form.pop("client_secret", None) == ["s&cret"]
            is_known = (
                in_form if server.wants_form else self.headers["Authorization"] == basic("me", "s%26cret")
            )
            is_right = is_known and form == {
                "grant_type": ["client_credentials"],
                "scope": ["a b"],
                "audience": ["x"],
            }
            server.issued += is_right and server.is_up
            self.send_response(503 if not server.is_up else 200 if is_right else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": f"t{server.issued}", "expires_in": "3600"}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.issued, server.is_up = 0, False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("wants_form", [False, True])
def test_oauth_waits_for_a_token_keeps_it_and_replaces_a_revoked_one(
    backend, start_collector, token_server, wants_form
):
    token_server.wants_form, valid = wants_form, ["Bearer t1"]
    backend.respond = lambda request: Answer(200 if request.headers.get("authorization") in valid else 401)
    settings = {
        "client_id": "me",
        "client_secret": "s&cret",
        "scopes": ["a", "b"],
        "endpoint_params": {"audience": "x"},
    }
    settings["token_url"] = f"http://127.0.0.1:{token_server.server_port}/token"
    collector = start_collector(config=exporting(backend.http_url, "oauth2client", settings))
    collector.send(traces(span()))
    eventually(lambda: "the token server answered HTTP 503" in collector.log)
    token_server.is_up = True
    backend.wait_for(1)
    collector.send(traces(span()))
    backend.wait_for(2)
    assert token_server.issued == 1
    valid[0] = "Bearer t2"
    collector.send(traces(span()))
    backend.wait_for(3)
    assert "s&cret" not in collector.log


def is_signed(request, secret):
    """Signature Version 4, as AWS documents it."""
    form = r"AWS4-HMAC-SHA256 Credential=KEY/(\d{8}/eu-west-1/xray/aws4_request), SignedHeaders=(\S+), Signature=(\w+)"
    scope, names, signature = re.fullmatch(form, request.headers["authorization"]).groups()
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join(
        ["POST", "/v1/traces", "", headers, names, hashlib.sha256(request.data).hexdigest()]
    )
    text = "\n".join(
        [
            "AWS4-HMAC-SHA256",
            request.headers["x-amz-date"],
            scope,
            hashlib.sha256(canonical.encode()).hexdigest(),
        ]
    )
    key = f"AWS4{secret}".encode()
    for part in (*scope.split("/"), text):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == signature and "x-amz-security-token" in names


def test_sigv4(backend, start_collector):
    pytest.importorskip("botocore")
    backend.respond = lambda request: Answer(200 if is_signed(request, "sesame") else 403)
    config = exporting(backend.http_url, "sigv4auth", {"region": "eu-west-1", "service": "xray"})
    config["exporters"]["otlp_http"]["compression"] = "none"
    env = {
        "AWS_ACCESS_KEY_ID": "KEY",
        "AWS_SECRET_ACCESS_KEY": "sesame",
        "AWS_SESSION_TOKEN": "s",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    start_collector(config=config, env=env).send(traces(span()))
    backend.wait_for(1)
    assert not is_signed(backend.accepted[0], "another")
