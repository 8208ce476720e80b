"""OTLP JSON lines, one request a line, rotated by size."""

import asyncio
import errno
import fcntl
import glob
import os
import stat
from datetime import UTC, datetime
from pathlib import Path

from ...component.authentication import NONE_PASSED, PassedHeaders
from ...component.host import Host
from ...config.errors import ConfigError
from ...otlp.batch import Payload
from ...otlp.codec import json_encode
from ...otlp.signals import Signal
from ...storage.files import append_synced, free_space, make_private_folder, open_private, sync_path
from ...util.threads import offload_if_large
from ..base import Exporter, Outcome, Verdict
from . import DEFAULT_FILE, FileExporterSettings


class FileExporter(Exporter):
    def __init__(self, settings: FileExporterSettings, host: Host) -> None:
        self._path = Path(settings.path or Path(host.data_dir or "", DEFAULT_FILE)).expanduser().absolute()
        self._rotation = settings.rotation
        try:
            os.close(self._open())
        except OSError as error:
            raise ConfigError(f"cannot write {self._path}: {error.strerror}") from None

    def describe(self, signal: Signal) -> str:
        return f"{self._path} (OTLP JSON lines)"

    def advice(self) -> str | None:
        if self._rotation.max_backups > 0 or not self._path.is_file():
            return None
        return (
            f"{self._path} and its rotated copies grow until the disk is nearly full; "
            "to bound them, set `rotation.max_backups` for this exporter in a config file"
        )

    async def send(
        self, signal: Signal, payload: Payload, timeout: float, passed: PassedHeaders = NONE_PASSED
    ) -> Outcome:
        line = await offload_if_large(
            len(payload.data), lambda: json_encode.encode(signal, payload.data) + b"\n"
        )
        try:
            await asyncio.to_thread(self._append, line)
        except OSError as error:
            return Outcome(Verdict.UNREACHABLE, error.strerror or "cannot write")
        return Outcome(Verdict.ACCEPTED, bytes_sent=len(line))

    def _open(self) -> int:
        make_private_folder(self._path.parent)
        return open_private(self._path, os.O_RDWR | os.O_APPEND)

    def _append(self, line: bytes) -> None:
        # Opened and locked for each line, since other workers write and rotate the same file.
        while True:
            with open(self._open(), "wb") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):  # Such as /dev/stdout.
                    file.write(line)
                    return
                if not os.path.samestat(status, self._path.stat()):
                    continue
                if status.st_size and status.st_size + len(line) > self._rotation.max_megabytes << 20:
                    self._rotate()
                    continue
                free, reserve = free_space(self._path)
                if len(line) > free - reserve:
                    raise OSError(errno.ENOSPC, "the disk is nearly full")
                if not status.st_size:
                    sync_path(self._path.parent)
                elif os.pread(file.fileno(), 1, status.st_size - 1) != b"\n":
                    line = b"\n" + line  # A crash cut the last line short.
                append_synced(file.fileno(), line)
                return

    def _rotate(self) -> None:
        path = self._path
        path.rename(path.with_stem(f"{path.stem}-{datetime.now(UTC):%Y-%m-%dT%H-%M-%S.%f}"))
        if self._rotation.max_backups > 0:
            pattern = f"{glob.escape(path.stem)}-????-??-??T??-??-??.??????{glob.escape(path.suffix)}"
            for backup in sorted(path.parent.glob(pattern))[: -self._rotation.max_backups]:
                backup.unlink(missing_ok=True)
