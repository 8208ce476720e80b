"""OTLP/JSON for trace requests: protobuf's JSON mapping, but with hex ids and numeric enums."""

import base64
import json
from collections.abc import Callable
from typing import Any

import orjson
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def _convert_ids(document: dict[str, Any], convert: Callable[[str], str]) -> dict[str, Any]:
    for resource_spans in document["resourceSpans"]:
        for scope_spans in resource_spans["scopeSpans"]:
            for span in scope_spans["spans"]:
                for owner in (span, *span.get("links", ())):
                    for key in owner.keys() & {"traceId", "spanId", "parentSpanId"}:
                        owner[key] = convert(owner[key])
    return document


def encode(request: ExportTraceServiceRequest) -> bytes:
    document = json_format.MessageToDict(request, use_integers_for_enums=True)
    return orjson.dumps(_convert_ids(document, lambda text: base64.b64decode(text).hex()))


def decode(body: bytes) -> ExportTraceServiceRequest:
    # Protobuf cannot hold the lone surrogates that JavaScript emits.
    document = json.loads(json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace"))
    _convert_ids(document, lambda text: base64.b64encode(bytes.fromhex(text)).decode())
    return json_format.ParseDict(document, ExportTraceServiceRequest(), ignore_unknown_fields=True)
