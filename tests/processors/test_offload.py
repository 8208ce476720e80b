"""Inline media moved to a store."""

import base64
import hashlib
import json
from random import Random

import pytest

from genai_collector.genai import names
from tests.dialects.harness import MANIFEST, TRUTH, message, parsed, requests_of
from tests.holding.harness import child, model_call, new_id, outputs, spans_out
from tests.support.collector import cli
from tests.support.otlp import attributes_of, traces

IMAGE = b"\x89PNG\r\n\x1a\n" + Random(0).randbytes(9000)
SOUND = Random(1).randbytes(9001)
NAME = hashlib.sha256(IMAGE).hexdigest()


def text_of(data):
    return base64.b64encode(data).decode()


def blob(data=IMAGE, mime_type="image/png"):
    return {
        "type": "blob",
        "modality": mime_type.partition("/")[0],
        "mime_type": mime_type,
        "content": text_of(data),
    }


def with_parts(*parts, **attributes):
    return model_call(attributes={names.INPUT_MESSAGES: json.dumps([message("user", *parts)])} | attributes)


def offloaded(folder, span, normalize=None, **settings):
    processors = {"normalize": normalize, "offload": {"url": folder.as_uri(), **settings}}
    return spans_out(processors, [("traces", traces(span))])[0]


def parts_of(span):
    return parsed(span)[names.INPUT_MESSAGES][0]["parts"]


def test_a_part_becomes_a_url_and_its_object_is_named_by_its_hash(tmp_path):
    small = blob(IMAGE[:300])
    span = offloaded(
        tmp_path, with_parts(blob(), small, blob(SOUND, "audio/wav"), blob()), public_url="https://m.example/"
    )
    image = {"type": "image-url", "mime_type": "image/png", "url": f"https://m.example/{NAME}"}
    sound = {
        "type": "audio-url",
        "mime_type": "audio/wav",
        "url": f"https://m.example/{hashlib.sha256(SOUND).hexdigest()}",
    }
    assert parts_of(span) == [image, small, sound, image]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        NAME: IMAGE,
        sound["url"][-64:]: SOUND,
    }


def test_the_semconv_spelling_and_structured_bytes(tmp_path):
    span = model_call(attributes={names.INPUT_MESSAGES: [message("user", blob() | {"content": IMAGE})]})
    assert parts_of(offloaded(tmp_path, span, {"spelling": "semconv"})) == [
        {"type": "uri", "modality": "image", "mime_type": "image/png", "uri": f"{tmp_path.as_uri()}/{NAME}"}
    ]


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: json.dumps({"url": f"data:audio/wav;base64,{text}"}),
        lambda text: (
            json.dumps({"data": text}).replace("/", "\\/").replace("+", "\\u002B").replace("=", "\\u003d")
        ),
        lambda text: json.dumps({"data": text.replace("+", "-").replace("/", "_").rstrip("=")}),
        lambda text: json.dumps(
            {"body": json.dumps({"data": base64.encodebytes(base64.b64decode(text)).decode()})}
        ),
    ],
)
def test_the_same_bytes_leave_the_originals_however_they_are_written(tmp_path, spell):
    span = offloaded(tmp_path, with_parts(blob(SOUND, "audio/wav"), original=spell(text_of(SOUND))))
    assert parts_of(span)[0]["url"] in str(json.loads(attributes_of(span)["original"]))
    assert span.ByteSize() < 1000


def test_a_screenshot_in_a_tools_result_goes_and_other_payloads_keep_their_bytes(tmp_path):
    result = '{"n": 1.10, "shot": {"type": "image", "data": "%s"}, "key": "%s"}'
    text = '[{"role":"tool","parts":[{"type":"tool_call_response","id":"1","response":%s},%s]}]'
    before = text % (result % (text_of(IMAGE), text_of(SOUND)), json.dumps(blob()))
    after = attributes_of(offloaded(tmp_path, model_call(attributes={names.INPUT_MESSAGES: before})))[
        names.INPUT_MESSAGES
    ]
    assert result % (f"{tmp_path.as_uri()}/{NAME}", text_of(SOUND)) in after


@pytest.mark.parametrize(
    "capture", [name for name in MANIFEST if "user.media.1" in MANIFEST[name]["facts_present"]]
)
def test_no_copy_of_a_captures_image_is_left(tmp_path, capture, monkeypatch):
    monkeypatch.setattr("genai_collector.processors.offload._SMALLEST", 1)
    processors = {"normalize": {}, "offload": {"url": tmp_path.as_uri(), "min_bytes": 60}}
    sent = b"".join(
        data for requests in outputs(processors, requests_of(capture)).values() for data in requests
    )
    image = base64.b64decode(TRUTH["facts"]["user.media.1"])
    assert TRUTH["facts"]["user.media.1"][:60].encode() not in sent
    assert image not in sent
    assert (tmp_path / hashlib.sha256(image).hexdigest()).read_bytes() == image


def test_while_the_store_is_down_spans_with_media_wait_on_disk(start_collector, backend, tmp_path):
    store = tmp_path / "store"
    store.write_text("a file is in the way")
    collector = start_collector("--export", backend.http_url, "--offload", store.as_uri())
    collector.send(traces(with_parts(blob()), child(new_id(), "plain")))
    assert [each.name for each in backend.wait_for(1)] == ["plain"]
    assert collector.metric("genai_collector_held_items") == 1
    collector.kill()
    collector.start()
    store.unlink()
    assert parts_of(backend.wait_for(2)[1])[0]["url"] == (store / NAME).as_uri()
    assert (store / NAME).read_bytes() == IMAGE
    collector.send(traces(with_parts(blob())))
    assert collector.metric("genai_collector_offload_objects_total", result="written") == 1


def test_media_that_redact_drops_is_not_stored(tmp_path):
    processors = {"normalize": {}, "redact": {"mode": "drop"}, "offload": {"url": tmp_path.as_uri()}}
    assert len(spans_out(processors, [("traces", traces(with_parts(blob())))])) == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "problem"), [("ftp://host/x", "expected file:///"), ("s3://key:secret@bucket", "credentials")]
)
def test_a_bad_url_is_refused(url, problem):
    error = cli("normalize", "--offload", url).stderr
    assert (problem in error, "--offload" in error, "secret" in error) == (True, True, False)
