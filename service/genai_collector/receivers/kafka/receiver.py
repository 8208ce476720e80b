"""OTLP requests from Kafka, read in a consumer group. An offset is committed after its data is safe."""

import asyncio
import logging
import threading
from contextlib import suppress
from typing import Any

from ...component.errors import RetryableError
from ...config.errors import UserError
from ...net import kafka
from ...otlp.batch import Payload
from ...otlp.codec.wire import BadData
from ...otlp.status import RETRY_SECONDS
from ...storage import segments
from ...storage.files import make_private_folder
from ...telemetry.metrics import counter
from ..base import Receiver, ReceiverHost
from ..budget import Lease
from ..intake import Body, Intake
from . import KafkaReceiverSettings

log = logging.getLogger(__name__)

UNDECODABLE = counter(
    "genai_collector_kafka_undecodable_records_total",
    "Kafka records that were set aside.",
    "receiver",
    "data_type",
)

_BATCH_BYTES = 2 << 20
_BATCH_RECORDS = 500
_POLL_SECONDS = 0.2
_STOP_SECONDS = 2
# A topic in another encoding must not fill the disk. At this much, reading waits.
MAX_ASIDE_BYTES = 256 << 20
_FILE_OVERHEAD = 4096


class KafkaReceiver(Receiver):
    def __init__(self, settings: KafkaReceiverSettings, host: ReceiverHost) -> None:
        self._built_from = settings, set(host.outputs), host.fails_closed
        self._readers = [_Reader(settings, host, intake) for intake in host.intakes("kafka").values()]

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        for reader in self._readers:
            reader.start(tasks)

    async def reconfigure(self, settings: KafkaReceiverSettings, host: ReceiverHost) -> bool:
        return self._built_from == (settings, set(host.outputs), host.fails_closed)

    async def announce_shutdown(self) -> None:
        for reader in self._readers:
            reader.is_stopping = True

    async def shutdown(self) -> None:
        await asyncio.gather(*(reader.stop() for reader in self._readers))


class _Reader:
    """The topics of one signal."""

    def __init__(self, settings: KafkaReceiverSettings, host: ReceiverHost, intake: Intake) -> None:
        assert host.data_dir
        self._kafka = kafka.library()
        self._settings = settings
        self._tls = kafka.watch_tls(settings)
        self._intake = intake
        self._name = f"{host.name} ({intake.signal.name})"
        self._folder = segments.folder_of(host.data_dir, host.name, intake.signal)
        self._is_json = getattr(settings, intake.signal.name).encoding == "otlp_json"
        self._keeps_content = not host.fails_closed
        self._undecodable = UNDECODABLE.labels(intake.receiver, intake.signal.name)
        self._aside_room = 0
        self.is_stopping = False
        self._task: asyncio.Task[None] | None = None

    def start(self, tasks: asyncio.TaskGroup) -> None:
        self._connect()
        self._task = tasks.create_task(self._consume())

    def _connect(self) -> None:
        settings, self._tls_in_use = self._settings, self._tls()
        self._consumer = kafka.create(
            "Consumer",
            self._name,
            settings,
            {
                "group.id": settings.group_id,
                "auto.offset.reset": settings.initial_offset,
                "session.timeout.ms": int(settings.session_timeout * 1000),
                "heartbeat.interval.ms": int(settings.heartbeat_interval * 1000),
                # The timer commits only what `_finish` has marked.
                "enable.auto.offset.store": False,
                "auto.commit.interval.ms": 1000,
                "partition.assignment.strategy": settings.group_rebalance_strategy,
                "topic.metadata.refresh.interval.ms": 10_000,
                "queued.max.messages.kbytes": 8192,
                "fetch.queue.backoff.ms": 10,
            },
        )
        topics = settings.topic_names(self._intake.signal.name)
        self._consumer.subscribe(topics)
        log.info("%s: reading %s in the group %s", self._name, ", ".join(topics), settings.group_id)

    async def stop(self) -> None:
        self.is_stopping = True
        task, self._task = self._task, None
        if task:
            await asyncio.wait([task], timeout=_STOP_SECONDS)
            task.cancel()  # What it still holds is not committed, so it is read again.
            await self._disconnect()

    async def _disconnect(self) -> None:
        # Closing commits and leaves the group, and with the broker down it would wait for a long time.
        closing = threading.Thread(target=self._consumer.close, daemon=True)
        closing.start()
        await asyncio.to_thread(closing.join, _STOP_SECONDS)

    async def _consume(self) -> None:
        while not self.is_stopping:
            if self._tls() is not self._tls_in_use:
                await self._disconnect()
                self._connect()
            records = await asyncio.to_thread(self._fetch)
            try:
                while records:
                    handled = await self._handle(records)
                    self._finish(records[:handled])
                    del records[:handled]
            except Exception as error:
                self._intake.failure(error)
                # Reading them again, instead of holding them, keeps this member answering its group.
                await asyncio.to_thread(self._rewind, records)
                await asyncio.sleep(RETRY_SECONDS)

    def _fetch(self) -> list[Any]:
        records: list[Any] = []
        size = 0
        while size < _BATCH_BYTES and len(records) < _BATCH_RECORDS:
            record = self._consumer.poll(0 if records else _POLL_SECONDS)
            if record is None:
                break
            if error := record.error():
                if error.fatal() or error.code() == self._kafka.KafkaError._FATAL:
                    raise UserError(f"{self._name}: the Kafka client has failed for good: {error.name()}")
                kafka.report(self._name, error)
                break
            records.append(record)
            size += len(record)
        return records

    async def _handle(self, records: list[Any]) -> int:
        """Make the first few records safe, and return how many.

        An undecodable record is a step of its own, so that no failure repeats a step that has succeeded.
        """
        payloads: list[Payload] = []
        count = size = 0
        with self._intake.budget.lease() as lease:
            for record in records:
                try:
                    payloads += await self._decode(record, lease)
                except BadData as error:
                    if count:
                        break
                    await self._set_aside(record, str(error))
                    return 1
                count, size = count + 1, size + len(record)
            await lease.resize(size)
            await self._intake.forward(payloads, size)
        return count

    async def _decode(self, record: Any, lease: Lease) -> list[Payload]:
        if not (value := record.value()):
            return []
        payloads = await self._intake.decode(Body([value], len(value), is_json=self._is_json), lease)
        # Decoders skip unknown fields, so another format can look like an empty request.
        if not payloads:
            raise BadData(f"it holds no {self._intake.signal.noun}")
        return payloads

    async def _set_aside(self, record: Any, cause: str) -> None:
        place = f"{record.topic()}, partition {record.partition()}, offset {record.offset()}"
        await asyncio.to_thread(self._store, record.value() if self._keeps_content else place.encode())
        self._undecodable.inc()
        log.error("%s: set aside the record at %s: %s", self._name, place, cause)

    def _store(self, content: bytes) -> None:
        make_private_folder(self._folder)
        if self._aside_room <= 0:
            used = sum(entry.size + _FILE_OVERHEAD for entry in segments.entries(self._folder))
            self._aside_room = MAX_ASIDE_BYTES - used
        if self._aside_room <= 0:
            raise RetryableError(
                "too many records are set aside; check `encoding`, and see `genai-collector queue status`"
            )
        segments.write_unreadable(self._folder, "undecodable", content).release()
        self._aside_room -= len(content) + _FILE_OVERHEAD

    def _finish(self, records: list[Any]) -> None:
        for last in _by_partition(records):
            # It fails if the partition has moved, and its new reader repeats these records.
            with suppress(self._kafka.KafkaException):
                self._consumer.store_offsets(last)

    def _rewind(self, records: list[Any]) -> None:
        codes = self._kafka.KafkaError
        for first in _by_partition(records[::-1]):
            try:
                self._consumer.seek(
                    self._kafka.TopicPartition(first.topic(), first.partition(), first.offset())
                )
            except self._kafka.KafkaException as error:
                # A partition that is not being read here starts again from its committed offset.
                # After any other failure, reading on would pass records that are not safe.
                if error.args[0].code() not in (
                    codes._STATE,
                    codes._UNKNOWN_PARTITION,
                    codes._PREV_IN_PROGRESS,
                ):
                    raise


def _by_partition(records: list[Any]) -> list[Any]:
    """The last record of each partition."""
    return list({(record.topic(), record.partition()): record for record in records}.values())
