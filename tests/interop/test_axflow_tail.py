"""Axflow's own decoder reads the live tail."""

import json
import subprocess

from tests.interop.conversation import NORMALIZED
from tests.interop.programs import PEERS, send_span


def test_axflow_decodes_the_tail(start_collector, backend):
    collector = start_collector("--export", backend.http_url)
    token = (collector.data_dir / "admin.token").read_text().strip()
    command = ["node", PEERS / "js" / "read_ndjson.mjs", f"{collector.admin_url}/tail", "1", token]

    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as reader:
        try:
            assert reader.stdout.readline() == "connected\n"
            send_span("go", "http/protobuf", collector.http_url)
            assert reader.wait(20) == 0
            values = [json.loads(line) for line in reader.stdout]
        finally:
            reader.kill()

    (span,) = [value["value"] for value in values if value["type"] == "chunk"]
    attributes = {each["key"]: each["value"] for each in span["attributes"]}
    assert json.loads(attributes["gen_ai.input.messages"]["stringValue"]) == NORMALIZED
