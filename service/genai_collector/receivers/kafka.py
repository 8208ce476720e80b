"""OTLP requests from Kafka, read in a consumer group. An offset is committed after its data is safe."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

from .. import kafka_client
from ..config.kafka import KafkaReceiverSettings
from ..config.model import Config
from ..config.redact import RedactSettings
from ..delivery import store
from ..files import make_private_folder
from ..metrics import Counter
from ..otlp.batch import Payload
from ..otlp.status import RETRY_SECONDS
from ..otlp.wire import BadData
from .base import Receiver
from .intake import Body, Intake

log = logging.getLogger(__name__)

UNDECODABLE = Counter(
    "genai_collector_kafka_undecodable_records_total",
    "Kafka records that were set aside.",
    "receiver",
    "data_type",
)

_BATCH_BYTES = 2 << 20
_BATCH_RECORDS = 500
_POLL_SECONDS = 0.2


class KafkaReceiver(Receiver):
    def __init__(self, config: Config, intake: Intake, tasks: asyncio.TaskGroup) -> None:
        self._kafka = kafka_client.library()
        self._settings: KafkaReceiverSettings = config.receivers[intake.receiver]
        self._intake = intake
        self._tasks = tasks
        self._name = f"{intake.receiver} ({intake.signal.name})"
        self._folder = store.folder_of(config.data_dir, intake.receiver, intake.signal)
        self._is_json = getattr(self._settings, intake.signal.name).encoding == "otlp_json"
        # Bytes that cannot be decoded cannot be redacted either.
        self._keeps_content = not any(isinstance(each, RedactSettings) for each in config.processors.values())
        self._undecodable = UNDECODABLE.labels(intake.receiver, intake.signal.name)
        self._stopping = False
        self._task: asyncio.Task[None] | None = None

    async def start(self, shared: bool) -> None:
        settings = self._settings
        self._consumer = self._kafka.Consumer(
            kafka_client.connection_settings(self._name, settings)
            | {
                "group.id": settings.group_id,
                "auto.offset.reset": settings.initial_offset,
                "session.timeout.ms": int(settings.session_timeout * 1000),
                "heartbeat.interval.ms": int(settings.heartbeat_interval * 1000),
                # The timer commits only what `_finish` has marked.
                "enable.auto.offset.store": False,
                "auto.commit.interval.ms": 1000,
                "partition.assignment.strategy": "cooperative-sticky",
                "topic.metadata.refresh.interval.ms": 10_000,
                "queued.max.messages.kbytes": 8192,
                "fetch.queue.backoff.ms": 10,
            }
        )
        topics = settings.topics(self._intake.signal.name)
        self._consumer.subscribe(topics)
        log.info("%s: reading %s in the group %s", self._name, ", ".join(topics), settings.group_id)
        self._task = self._tasks.create_task(self._consume())

    async def announce_shutdown(self) -> None:
        self._stopping = True

    async def stop(self) -> None:
        self._stopping = True
        if self._task:
            await self._task
            await asyncio.to_thread(self._consumer.close)

    async def _consume(self) -> None:
        while not self._stopping:
            if not (records := await asyncio.to_thread(self._fetch)):
                continue
            try:
                await self._handle(records)
            except Exception as error:
                self._intake.failure(error)
                await asyncio.to_thread(self._rewind, records)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self._finish(records)

    def _fetch(self) -> list[Any]:
        records: list[Any] = []
        size = 0
        while size < _BATCH_BYTES and len(records) < _BATCH_RECORDS:
            record = self._consumer.poll(0 if records else _POLL_SECONDS)
            if record is None:
                break
            if record.error():
                log.warning("%s: Kafka reports %s", self._name, record.error().name().lstrip("_"))
                break
            records.append(record)
            size += len(record)
        return records

    async def _handle(self, records: list[Any]) -> None:
        payloads: list[Payload] = []
        undecodable = []
        size = sum(map(len, records))
        with self._intake.budget.lease() as lease:
            for record in records:
                try:
                    body = Body([record.value() or b""], len(record), is_json=self._is_json)
                    payloads += await self._intake.decode(body, lease)
                except BadData as error:
                    undecodable.append((record, str(error)))
            await lease.resize(size)
            await self._intake.forward(payloads, size)
        for record, cause in undecodable:
            place = f"{record.topic()}, partition {record.partition()}, offset {record.offset()}"
            await asyncio.to_thread(
                self._set_aside, record.value() if self._keeps_content else place.encode()
            )
            self._undecodable.value += 1
            log.error("%s: set aside the record at %s: %s", self._name, place, cause)

    def _set_aside(self, content: bytes) -> None:
        make_private_folder(self._folder)
        store.write_unreadable(self._folder, "undecodable", content).release()

    def _finish(self, records: list[Any]) -> None:
        for last in _by_partition(records):
            # It fails if the partition has moved, and its new reader repeats these records.
            with suppress(self._kafka.KafkaException):
                self._consumer.store_offsets(last)

    def _rewind(self, records: list[Any]) -> None:
        for first in _by_partition(records[::-1]):
            position = self._kafka.TopicPartition(first.topic(), first.partition(), first.offset())
            try:
                self._consumer.seek(position)
            except self._kafka.KafkaException:
                # Reading on past records that are not safe would lose them.
                assigned = {(each.topic, each.partition) for each in self._consumer.assignment()}
                if (first.topic(), first.partition()) in assigned:
                    raise


def _by_partition(records: list[Any]) -> list[Any]:
    """The last record of each partition."""
    return list({(record.topic(), record.partition()): record for record in records}.values())
