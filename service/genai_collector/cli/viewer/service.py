"""A running service, as its admin port shows it."""

import glob
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp

from ...component.registry import type_of
from ...config.errors import UserError
from ...config.model import Config
from ...exporters.file import DEFAULT_FILE
from ...otlp.batch import Batch, Payload
from ...otlp.codec import json_decode
from ...otlp.record import Record
from ...otlp.signals import SIGNALS
from ...runtime import data_folder
from ...runtime.admin.tap import JSON_LISTS, whole_lines
from ...util.terminal import printable
from .trace import Seen

# The service sends a line at least every 15 s.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=5, sock_read=60)


class Service:
    """Its methods raise `UserError`."""

    def __init__(self, config: Config) -> None:
        self.data_dir = config.data_dir
        self.address = config.admin.reachable

    @asynccontextmanager
    async def _open(self, path: str, parameters: dict[str, str]) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            token = data_folder.read_token(self.data_dir)
        except OSError as error:
            raise UserError(
                f"cannot read {error.filename}: {error.strerror}; name the service's --data-dir"
            ) from None
        url, headers = f"http://{self.address}{path}", {"Authorization": f"Bearer {printable(token)}"}
        try:
            async with aiohttp.request(
                "GET", url, params=parameters, headers=headers, timeout=_TIMEOUT, allow_redirects=False
            ) as response:
                if response.status != 200:
                    cause = (await response.content.read(300)).decode(errors="replace").strip()
                    raise UserError(f"the service answered HTTP {response.status} {response.reason}: {cause}")
                yield response
        except aiohttp.ClientConnectorError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
            raise UserError(
                f"cannot reach the admin port at {self.address}: {cause}; is the service running?"
            ) from None
        except aiohttp.ClientError, TimeoutError:
            raise UserError("the service closed the stream") from None

    async def get(self, path: str) -> str:
        async with self._open(path, {}) as response:
            return await response.text()

    async def follow(self, **parameters: str) -> AsyncGenerator[bytes]:
        """The lines of `/tail`. The first is empty, and says that we are attached."""
        async with self._open("/tail", parameters) as response:
            yield b""
            async for chunk in whole_lines(response.content.iter_any()):
                for line in chunk.split(b"\n")[:-1]:
                    yield line + b"\n"
        raise UserError("the service closed the stream")


def read_line(line: bytes) -> tuple[Seen | None, int]:
    """A line's span or log record, and how many were missed."""
    event = json.loads(line)
    value = event["value"]
    if event["type"] != "chunk":
        return None, value.get("missed", 0)
    signal, before = value.get("signal", "traces"), value.pop("before", None)
    return Seen(_record(signal, value), value["rules"], before and _record(signal, before), is_live=True), 0


def _record(signal: str, value: dict[str, Any]) -> Record:
    by_resources, by_scopes, records = JSON_LISTS[signal]
    request = {
        by_resources: [
            {"resource": value["resource"], by_scopes: [{"scope": value["scope"], records: [value]}]}
        ]
    }
    data = json_decode.decode(SIGNALS[signal], json.dumps(request).encode())
    return Batch(SIGNALS[signal], Payload(data, 1)).records()[0]


def own_files(config: Config) -> list[str]:
    """What the service's file exporters have written, the newest first."""
    named = [
        getattr(each, "path", None) for name, each in config.exporters.items() if type_of(name) == "file"
    ]
    paths = {config.data_dir / DEFAULT_FILE, *(Path(path).expanduser() for path in named if path)}
    found = [
        each
        for path in paths
        for each in path.parent.glob(f"{glob.escape(path.stem)}*{path.suffix}")
        if each.is_file()
    ]
    return [str(path) for path in sorted(found, key=lambda path: -path.stat().st_mtime)]
