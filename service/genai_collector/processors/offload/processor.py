"""Stores a batch's media before the batch goes on. While the store is down, records with media wait in the spool."""

import asyncio
import logging
import math
from functools import partial
from urllib.parse import quote

from ...component.errors import RetryableError
from ...component.host import Host
from ...component.interfaces import Consumer
from ...genai import recognition
from ...genai.rules.spelling import SPELLINGS
from ...otlp.batch import Batch, Payload
from ...otlp.crowding import ITEM_TYPES, is_crowded
from ...otlp.outlines import Outlines
from ...storage.spool import pieces
from ...telemetry.metrics import counter
from ...util.threads import offload_if_large
from ..holding.stage import HoldingStage
from ..normalize import NormalizeSettings
from . import OffloadSettings
from .media import Extractor, Media
from .stores import store_for

log = logging.getLogger(__name__)

OBJECTS = counter(
    "genai_collector_offload_objects_total",
    "Objects that were `written`, that were `present` already, or that `failed` and will be tried again.",
    "processor",
    "result",
)
WRITTEN_BYTES = counter(
    "genai_collector_offload_written_bytes_total", "Bytes of the objects that were written.", "processor"
)

# A sender is not kept waiting longer than this.
_PATIENCE = 2
_AT_ONCE = 8
# An object that was seen this recently is not asked about again.
_TRUSTED_SECONDS = 300
_MOST_TRUSTED = 10_000


class Offload(HoldingStage):
    def __init__(self, settings: OffloadSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._settings, self._store = settings, store_for(settings)
        spellings = [each.spelling for each in host.earlier if isinstance(each, NormalizeSettings)]
        # It is put into JSON text as it is, so it may hold no quote.
        base_url = quote((settings.public_url or settings.url).rstrip("/"), safe=":/%[]~+=,")
        self._extractor = partial(
            Extractor, base_url, settings.min_bytes, SPELLINGS[(spellings or ["canonical"])[-1]]
        )
        self._uploads: dict[str, asyncio.Task[bool]] = {}
        self._seen_at: dict[str, float] = {}
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._failed_at = -math.inf

    async def take(self, batch: Batch) -> Payload:
        result, found, holders = await offload_if_large(batch.payload.size, partial(self._extract, batch))
        is_down = self.host.clock() - self._failed_at < _PATIENCE
        if await self._are_stored(
            found, 0 if is_down else self._settings.timeout if self.is_offline else _PATIENCE
        ):
            return result
        records = Outlines(Batch(batch.signal, batch.payload))
        waiting = self.piece_of(batch, records.payload(sorted(holders)))
        await self.spool.transact(partial(pieces.add_to_outbox, piece=waiting), may_refuse=True)
        return records.payload([number for number in range(batch.payload.items) if number not in holders])

    async def send(self, downstream: Consumer, batches: list[Batch]) -> None:
        (batch,) = batches
        result, found, _ = await offload_if_large(batch.payload.size, partial(self._extract, batch))
        if not await self._are_stored(found, _PATIENCE):
            raise RetryableError("the store has not taken the media yet")
        await downstream.consume([Batch(batch.signal, result, batch.metadata)])

    async def shutdown(self) -> None:
        await super().shutdown()
        for upload in self._uploads.values():
            upload.cancel()

    def _extract(self, arrived: Batch) -> tuple[Payload, dict[str, Media], set[int]]:
        """The batch with URLs, the objects, and the numbers of the records that had them."""
        batch, extractor = Batch(arrived.signal, arrived.payload), self._extractor()
        for record in batch.records_above(
            self._settings.min_bytes, partial(is_crowded, ITEM_TYPES[batch.signal])
        ):
            if recognition.is_genai(record):
                extractor.extract(record)
        if not extractor.found:
            return arrived.payload, {}, set()
        records = [scope.opened.get(index) for scope in batch.scopes for index in range(len(scope.encoded))]
        return (
            batch.close(),
            extractor.found,
            {number for number, each in enumerate(records) if each and each.changed},
        )

    async def _are_stored(self, found: dict[str, Media], seconds: float) -> bool:
        """An upload goes on after the wait has ended, and another wait for the same object shares it."""
        trusted_since = self.host.clock() - _TRUSTED_SECONDS
        missing = [name for name in found if self._seen_at.get(name, -math.inf) < trusted_since]
        if not missing or not seconds:
            return not missing
        for name in set(missing) - self._uploads.keys():
            self._uploads[name] = asyncio.create_task(self._upload(name, found[name]))
        done, pending = await asyncio.wait([self._uploads[name] for name in missing], timeout=seconds)
        if pending or not all(not upload.cancelled() and upload.result() for upload in done):
            self._failed_at = self.host.clock()
            return False
        return True

    async def _upload(self, name: str, media: Media) -> bool:
        try:
            async with self._slots:
                is_new = await self._store.put(name, *media)
        except Exception as error:
            # The client's own message may quote a signed URL.
            cause = getattr(error, "strerror", None) or type(error).__name__
            log.warning(
                "%s: cannot write to the store (%s), so records with media wait on disk",
                self.host.name,
                cause,
            )
            OBJECTS.labels(self.host.name, "failed").inc()
            return False
        finally:
            del self._uploads[name]
        OBJECTS.labels(self.host.name, "written" if is_new else "present").inc()
        WRITTEN_BYTES.labels(self.host.name).inc(is_new * len(media.data))
        if len(self._seen_at) >= _MOST_TRUSTED:
            self._seen_at.clear()
        self._seen_at[name] = self.host.clock()
        return True
