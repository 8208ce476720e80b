"""OTLP requests as Kafka records, as the Go Collector writes them."""

import asyncio
import threading
from functools import partial
from typing import Any

from ...component.authentication import NONE_PASSED, PassedHeaders
from ...component.host import Host
from ...net import kafka
from ...otlp.batch import Batch, Payload
from ...otlp.codec import json_encode
from ...otlp.outlines import Outlines
from ...otlp.signals import LOGS, TRACES, Signal
from ..base import Exporter, Outcome, Verdict
from . import KafkaExporterSettings

# The key, and the headers of a record and its batch.
_RECORD_OVERHEAD = 512
# A broker's limit applies to a batch, so in a large one it would refuse records that fit on their own.
_SHARED_BATCH_BYTES = 64 << 10
_VERDICTS = {
    "MSG_SIZE_TOO_LARGE": Verdict.TOO_LARGE,
    "RECORD_LIST_TOO_LARGE": Verdict.TOO_LARGE,
    "_MSG_TIMED_OUT": Verdict.UNREACHABLE,
    "TOPIC_AUTHORIZATION_FAILED": Verdict.BLOCKED,
    "TOPIC_EXCEPTION": Verdict.BLOCKED,
    "UNKNOWN_TOPIC_OR_PART": Verdict.BLOCKED,
    "_UNKNOWN_TOPIC": Verdict.BLOCKED,
}


class KafkaExporter(Exporter):
    def __init__(self, settings: KafkaExporterSettings, host: Host) -> None:
        self._kafka = kafka.library()
        self._settings = settings
        self.timeout = settings.timeout
        limit = min(max(settings.producer.max_message_bytes, 2 * _RECORD_OVERHEAD), 10**9)
        self.max_bytes = limit - _RECORD_OVERHEAD
        self._tls = kafka.watch_tls(settings)
        self._create_producer = partial(
            kafka.create,
            "Producer",
            host.name,
            settings,
            {
                "acks": "all",
                "linger.ms": 1,
                "batch.size": min(_SHARED_BATCH_BYTES, limit),
                "allow.auto.create.topics": settings.producer.allow_auto_topic_creation,
                "compression.type": settings.producer.compression,
                "compression.level": 1,
                "message.max.bytes": limit,
                "message.timeout.ms": max(10, int(settings.timeout * 1000)),
                # The hash that the Go Collector uses, so that both put a trace on the same partition.
                "partitioner": "fnv1a_random",
            },
        )
        self._closing = False
        self._connect()

    def _connect(self) -> None:
        self._tls_in_use = self._tls()
        self._producer = self._create_producer()
        self._poller = threading.Thread(target=self._poll, args=[self._producer], daemon=True)
        self._poller.start()

    def describe(self, signal: Signal) -> str:
        return (
            f"Kafka topic {self._settings.topic_names(signal.name)[0]} at {', '.join(self._settings.brokers)}"
        )

    async def send(
        self, signal: Signal, payload: Payload, timeout: float, passed: PassedHeaders = NONE_PASSED
    ) -> Outcome:
        if self._tls() is not self._tls_in_use:
            self._connect()
        records = self._records(signal, payload)
        loop = asyncio.get_running_loop()
        finished = asyncio.Event()
        errors: list[Any] = []

        def on_delivery(error: Any, _: object = None) -> None:
            errors.append(error)
            if len(errors) == len(records):
                loop.call_soon_threadsafe(finished.set)

        topic = self._settings.topic_names(signal.name)[0]
        try:
            for key, value in records.items():
                self._producer.produce(topic, value, key, on_delivery=on_delivery)
            await finished.wait()
            error = next(filter(None, errors), None)
        except self._kafka.KafkaException as refusal:
            error = refusal.args[0]
        except BufferError:
            return Outcome(Verdict.RETRY, "the Kafka client's buffer is full")
        if error:
            return Outcome(_VERDICTS.get(error.name(), Verdict.RETRY), f"Kafka {error.name().lstrip('_')}")
        return Outcome(Verdict.ACCEPTED, bytes_sent=sum(map(len, records.values())))

    async def shutdown(self) -> None:
        self._closing = True
        await asyncio.to_thread(self._poller.join)
        self._producer.purge()  # What is unconfirmed is still in the queue on disk.
        self._producer.poll(0)

    def _records(self, signal: Signal, payload: Payload) -> dict[str | None, bytes]:
        records: dict[str | None, bytes] = {None: payload.data}
        settings = self._settings
        if {TRACES: settings.partition_traces_by_id, LOGS: settings.partition_logs_by_trace_id}.get(signal):
            outlines = Outlines(Batch(signal, payload))
            records = {
                key.hex() or None: outlines.payload(each).data for key, each in outlines.by_trace().items()
            }
        if getattr(self._settings, signal.name).encoding == "otlp_json":
            return {key: json_encode.encode(signal, value) for key, value in records.items()}
        return records

    def _poll(self, producer: Any) -> None:
        """A producer that has been replaced is polled until its last record is answered."""
        while not self._closing and (producer is self._producer or len(producer)):
            producer.poll(0.1)
