import gzip
import io
import json

import pytest

from genai_collector.cli.reader import Problem, read_documents
from genai_collector.otlp.codec import json_decode, json_encode
from genai_collector.otlp.signals import TRACES
from tests.support.collector import cli
from tests.support.otlp import AFTER, BEFORE, CAPTURES, MESSAGES, attributes_of, items_of, span, traces

CHAT = traces(span(attributes={MESSAGES: BEFORE}))
LINE = json_encode.encode(TRACES, CHAT)
PRETTY = json.dumps(json.loads(LINE), indent=2).encode()
FORMS = {
    "protobuf": CHAT * 2,
    "gzipped protobuf": gzip.compress(CHAT * 2),
    "lines": LINE + b"\n" + LINE,
    "gzipped lines": gzip.compress(LINE + b"\n") * 2,
    "windows lines": b"\xef\xbb\xbf" + LINE + b" \r\n\r\n" + LINE + b"\r\n",
    "leading blank line": b"\n" + PRETTY + b"\n" + PRETTY,
    "windows pretty": b"\xef\xbb\xbf" + (PRETTY + b"\n\n" + PRETTY).replace(b"\n", b"\r\n"),
    "unindented": (json.dumps(json.loads(LINE), indent=0).encode() + b"\n") * 2,
    "back to back": LINE + LINE,
    "pretty back to back": PRETTY + PRETTY,
}


def documents(data):
    return list(read_documents("file", io.BufferedReader(io.BytesIO(data)), None))


def messages_in(output):
    data = b"".join(json_decode.decode(TRACES, line.encode()) for line in output.splitlines())
    return [json.loads(attributes_of(each)[MESSAGES]) for each in items_of("traces", data)]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_input_reads_alike(form):
    assert [items_of("traces", each.payload.data) for each in documents(FORMS[form])] == [
        items_of("traces", CHAT)
    ] * 2


def test_the_signal_of_every_capture_is_detected():
    for path in CAPTURES.glob("*/*"):
        assert {each.signal.name for each in documents(path.read_bytes())} == {path.name.split(".")[1]}, path


@pytest.mark.parametrize("data", [CHAT[:-5], gzip.compress(LINE)[:-5], b"[" + LINE + b"]"])
def test_unreadable_input_is_a_problem(data):
    assert isinstance(documents(data)[-1], Problem)


def test_files_and_standard_input(tmp_path):
    (tmp_path / "spans.pb").write_bytes(CHAT)
    result = cli("normalize", tmp_path / "spans.pb", "-", stdin=LINE)
    assert (result.returncode, messages_in(result.stdout), result.stderr) == (0, [AFTER, AFTER], "")


def test_a_message_list_gives_a_message_list():
    pretty = json.dumps(json.loads(BEFORE), indent=2)
    result = cli("normalize", stdin=f"{pretty}\n{json.dumps(AFTER, indent=1)}\n{BEFORE}".encode())
    assert list(map(json.loads, result.stdout.splitlines())) == [AFTER] * 3


def test_a_bad_line_is_reported_and_the_rest_goes_on():
    lines = [LINE, LINE[:-40], b"a secret", b"", LINE[:17], LINE, b'{"a":"secret"}', LINE]
    result = cli("normalize", "absent.json", "-", stdin=b"\n".join(lines))
    assert (result.returncode, messages_in(result.stdout)) == (2, [AFTER] * 3)
    places = [line.split(": ")[0] for line in result.stderr.splitlines()]
    assert (places, "secret" in result.stderr) == (
        ["absent.json", "stdin:2", "stdin:3", "stdin:5", "stdin:7"],
        False,
    )


def test_check_and_diff():
    clean = cli("normalize", stdin=LINE).stdout.encode()
    assert [cli("normalize", "--check", stdin=data).returncode for data in (LINE, clean)] == [1, 0]
    diff = cli("normalize", "--diff", stdin=LINE)
    changes = {line[0] + line[1:].strip() for line in diff.stdout.splitlines()}
    assert {'-"type": "reasoning",', '+"type": "thinking",', '-"name": null,'} <= changes
    assert (diff.returncode, cli("normalize", "--diff", stdin=clean).stdout) == (0, "")


def test_backfill(backend, export):
    result = cli("normalize", *export, stdin=CHAT * 3)
    assert (result.returncode, result.stdout, "sent 3 items" in result.stderr) == (0, "", True)
    assert [json.loads(attributes_of(each)[MESSAGES]) for each in backend.items()] == [AFTER] * 3
    backend.answer_with(401)
    refused = cli("normalize", *export, stdin=CHAT)
    assert (refused.returncode, "401" in refused.stderr or "UNAUTHENTICATED" in refused.stderr) == (1, True)


def test_a_diff_shortens_base64(tmp_path):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 20_000}}
    result = cli("normalize", "--diff", stdin=json.dumps([{"role": "user", "content": [image]}]).encode())
    assert max(map(len, result.stdout.splitlines())) < 200
    assert "80,000 characters" in result.stdout
