"""Lets each of several destinations get a request once, although one of them makes the sender repeat it.

A receipt is an empty file, named by a hash of the request and the destination. So every worker sees it, it
outlives a restart, and it needs no room on a disk that is full. Losing one costs only a duplicate.
"""

import asyncio
import hashlib
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ..component.interfaces import Consumer
from ..otlp.batch import Batch, Payload
from ..storage.files import make_private_folder

# Counted from the last retry. Senders retry at least twice a minute, or give up.
_LIFETIME = 300
_SWEEP_INTERVAL = 10
_MAX_RECEIPTS = 50_000


class Receipts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._next_sweep = 0.0

    async def deliver_once(self, batches: list[Batch], outputs: Mapping[str, Consumer]) -> None:
        """Give each output the batches that it has not had. Raises as they do."""
        received = [batch.payload for batch in batches]
        digests: list[bytes] = []
        held: set[Path] = set()
        # The folder exists only for a while after a refusal, so the healthy path hashes nothing.
        if os.path.isdir(self._folder):
            digests, held = await asyncio.to_thread(self._look_up, received, outputs)
        sends = {}
        for name, output in outputs.items():
            own = batches.copy()
            if held:
                pairs = zip(digests, batches, strict=True)
                own = [batch for digest, batch in pairs if self._path(digest, name) not in held]
            if own:
                sends[name] = output.consume(own)
        results = await asyncio.gather(*sends.values(), return_exceptions=True)
        errors = {name: error for name, error in zip(sends, results, strict=True) if error}
        if errors:
            await asyncio.to_thread(self._write, received, digests, outputs.keys() - errors.keys())
            raise next(iter(errors.values()))
        if held:
            await asyncio.to_thread(_delete, held)

    def _path(self, digest: bytes, output: str) -> Path:
        return self._folder / hashlib.sha256(digest + output.encode()).hexdigest()

    def _look_up(self, received: list[Payload], outputs: Iterable[str]) -> tuple[list[bytes], set[Path]]:
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_INTERVAL
            with suppress(OSError):
                self._sweep()
        digests = _digests(received)
        paths = (self._path(digest, output) for digest in digests for output in outputs)
        return digests, set(filter(os.path.exists, paths))

    def _write(self, received: list[Payload], digests: list[bytes], outputs: Iterable[str]) -> None:
        with suppress(OSError):
            for output in outputs:
                make_private_folder(self._folder)
                for digest in digests or _digests(received):
                    self._path(digest, output).touch(0o600)

    def _sweep(self) -> None:
        ages = sorted((abs(time.time() - path.stat().st_mtime), path) for path in self._folder.iterdir())
        _delete(path for rank, (age, path) in enumerate(ages) if age > _LIFETIME or rank >= _MAX_RECEIPTS)
        self._folder.rmdir()  # Fails unless it is empty.


def _digests(payloads: list[Payload]) -> list[bytes]:
    return [hashlib.sha256(payload.data).digest() for payload in payloads]


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
