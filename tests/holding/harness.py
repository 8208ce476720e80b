"""Traces to send, and the pipelines that hold data, run as the offline command runs them."""

import os
from contextlib import closing

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from genai_collector.cli.offline.job import processors_of
from genai_collector.cli.offline.staged import StagedPipelines
from genai_collector.config.model import build_config
from genai_collector.otlp import splitting
from genai_collector.otlp.signals import SIGNALS
from tests.support.collector import pipeline
from tests.support.otlp import items_of, key_values, span

ERRORS = {"name": "errors", "type": "status_code", "status_code": {"status_codes": ["ERROR"]}}
FAILED = {"code": 2}
ROOT_ID = b"the root"


def child(trace_id, name, attributes=None, **fields):
    return span(name, attributes, **{"trace_id": trace_id, "parent_span_id": ROOT_ID} | fields)


def root(trace_id, name="root", attributes=None, **fields):
    return span(name, attributes, trace_id=trace_id, span_id=ROOT_ID, **fields)


def new_id():
    return os.urandom(16)


def model_call(trace_id=None, name="chat", attributes=None, **fields):
    usual = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o"}
    return child(trace_id or new_id(), name, usual | (attributes or {}), **fields)


def message_event(call, role, content, time=0):
    """As OpenTelemetry's instrumentations write one message."""
    is_answer = role == "choice"
    body = {"finish_reason": "stop", "message": {"content": content}} if is_answer else {"content": content}
    return LogRecord(
        event_name="gen_ai.choice" if is_answer else f"gen_ai.{role}.message",
        body=key_values({"body": body})[0].value,
        trace_id=call.trace_id,
        span_id=call.span_id,
        time_unix_nano=time,
    )


def config_for(backend, processors, **service):
    exporters = {"otlp_http": {"endpoint": backend.http_url}}
    return pipeline(exporters, processors=processors, signals=("traces", "logs"), **service)


def outputs(processors, requests):
    """By signal, the requests that come out once the input has ended."""
    config = build_config(pipeline({"debug": {}}, processors=processors, signals=("traces", "logs")))
    results = {"traces": [], "logs": []}

    def emit(signal, payload):
        results[signal.name].append(payload.data)

    with closing(StagedPipelines(config, processors_of(config, None), emit)) as pipelines:
        for signal, data in requests:
            pipelines.add(SIGNALS[signal], splitting.counted(SIGNALS[signal], data))
        pipelines.finish()
    return results


def spans_out(processors, requests):
    return [each for data in outputs(processors, requests)["traces"] for each in items_of("traces", data)]
