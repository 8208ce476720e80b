"""Spans from the real JavaScript, Go and Java SDKs arrive normalized and otherwise whole."""

import pytest

from tests.interop.conversation import NORMALIZED, attribute, messages
from tests.interop.programs import send_span


@pytest.mark.parametrize(
    ("language", "protocol"),
    [
        ("javascript", "http/json"),
        ("javascript", "http/protobuf"),
        ("javascript", "grpc"),
        ("go", "http/protobuf"),
        ("go", "grpc"),
        ("java", "http/protobuf"),
        ("java", "grpc"),
    ],
)
def test_span_from_sdk_is_normalized(start_collector, backend, language, protocol):
    collector = start_collector("--export", backend.http_url)

    send_span(language, protocol, collector.grpc_url if protocol == "grpc" else collector.http_url)

    (span,) = backend.wait_for(1)
    assert messages(span) == NORMALIZED
    assert attribute(span, "gen_ai.usage.input_tokens").int_value == 412
    assert (span.name, len(span.trace_id), len(span.span_id)) == ("chat", 16, 8)
