"""`offload` against SeaweedFS's S3 server. Needs setup_backends.sh."""

import json
from contextlib import suppress

import obstore

from bench.process import free_ports
from tests.interop.programs import PEERS
from tests.interop.servers import serving
from tests.processors.test_offload import IMAGE, NAME, blob, parts_of, with_parts
from tests.support.net import eventually
from tests.support.otlp import traces

KEY, SECRET = "test-key", "test-secret"


class S3:
    def __init__(self, folder):
        names = (
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port",
            "s3.port.grpc",
        )
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
        }
        self.bucket = obstore.store.S3Store(
            "media",
            config=self.variables,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )
        identity = {
            "name": "test",
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self._folder, self._command = (
            folder,
            [
                *(
                    PEERS / "seaweedfs/bin/weed",
                    "server",
                    f"-dir={folder}",
                    "-ip=127.0.0.1",
                    "-ip.bind=127.0.0.1",
                    "-s3",
                ),
                *(
                    f"-s3.config={folder}/s3.json",
                    "-s3.port.iceberg=0",
                    "-master.telemetry=false",
                    "-master.volumeSizeLimitMB=16",
                    "-volume.max=50",
                ),
                *(f"-{name}={port}" for name, port in ports.items()),
            ],
        )

    def running(self):
        return serving(self._command, self._takes_objects, folder=self._folder)

    def _takes_objects(self):
        with suppress(Exception):
            return self.bucket.put("probe", b"x" * 5000)  # The first object makes the bucket.


def test_objects_are_written_once_and_spans_wait_while_the_server_is_down(tmp_path, start_collector, backend):
    (tmp_path / "s3").mkdir()
    s3 = S3(tmp_path / "s3")
    collector = start_collector("--export", backend.http_url, "--offload", "s3://media/llm", env=s3.variables)
    collector.send(traces(with_parts(blob())))
    assert (collector.metric("genai_collector_held_items"), backend.items()) == (1, [])
    with s3.running():
        assert parts_of(backend.wait_for(1)[0])[0]["url"] == f"s3://media/llm/{NAME}"
        stored = s3.bucket.get(f"llm/{NAME}")
        assert (stored.attributes["Content-Type"], bytes(stored.bytes())) == ("image/png", IMAGE)
        collector.kill()
        collector.start()
        collector.send(traces(with_parts(blob())))
        backend.wait_for(2)
        assert [
            collector.metric("genai_collector_offload_objects_total", result=each)
            for each in ("written", "present")
        ] == [0, 1]

        denied = start_collector(
            "--export",
            backend.http_url,
            "--offload",
            "s3://media/other",
            env=s3.variables | {"AWS_SECRET_ACCESS_KEY": "wrong-secret"},
        )
        denied.send(traces(with_parts(blob())))
        eventually(lambda: "cannot write to the store" in denied.log)
        assert (len(backend.items()), "secret" in denied.log) == (2, False)
