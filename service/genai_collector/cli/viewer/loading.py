"""Fills an index from files and from a running service, while its pages are being served."""

import asyncio
import time
from contextlib import aclosing

from ...config.errors import UserError
from ..inputs import documents_in, size_of
from ..reader import Document, Problem, Request
from .index import Index
from .service import Service, read_line
from .trace import Seen

_MOST_PROBLEMS = 20
# With no page open for this many seconds, the service is left alone.
_UNWATCHED = 120
_RECONNECT = 1
_MOST_LIVE_BYTES = 256 << 20
_FORGOTTEN_AT_ONCE = 200


def add_document(index: Index, document: Document) -> str | None:
    """Returns what is wrong with it."""
    if isinstance(document, Request):
        index.add_request(document.signal, document.payload)
        return None
    return f"{document.place}: {document.cause if isinstance(document, Problem) else 'not an OTLP request'}"


class FileLoader:
    def __init__(self, index: Index, files: list[str]) -> None:
        self.files = files
        self.bytes_read, self.total_bytes = 0, sum(map(size_of, files))
        self.is_done = not files
        self.problems: list[str] = []
        self._index = index

    async def run(self) -> None:
        for name in self.files:
            documents = documents_in(name, self._on_read)
            # In a thread, since a pipe may keep the reader waiting.
            while document := await asyncio.to_thread(next, documents, None):
                if (problem := add_document(self._index, document)) and len(self.problems) < _MOST_PROBLEMS:
                    self.problems.append(problem)
        self.is_done = True

    def _on_read(self, size: int) -> None:
        self.bytes_read += size


class Follower:
    def __init__(self, index: Index, service: Service) -> None:
        self.service = service
        self.is_attached = False
        self.has_tried = asyncio.Event()
        self.problem = ""
        self.missed = 0
        self._index = index
        self._watched_at = time.monotonic()
        self._live_bytes = 0

    def note_visit(self) -> None:
        self._watched_at = time.monotonic()

    @property
    def _is_watched(self) -> bool:
        return time.monotonic() - self._watched_at < _UNWATCHED

    async def run(self) -> None:
        while True:
            try:
                if self._is_watched:
                    await self._follow()
            except UserError as error:
                self.problem = str(error)
            self.is_attached = False
            self.has_tried.set()
            await asyncio.sleep(_RECONNECT)

    async def _follow(self) -> None:
        async with aclosing(self.service.follow(logs="true", before="true")) as lines:
            await anext(lines)
            self.problem, self.is_attached = "", True
            self.has_tried.set()
            async for line in lines:
                seen, missed = read_line(line)
                self.missed += missed
                if seen:
                    self._keep(seen)
                if not self._is_watched:
                    return

    def _keep(self, seen: Seen) -> None:
        before = self._index.size()
        self._index.add_live(seen)
        if self._live_bytes > _MOST_LIVE_BYTES:
            self._index.forget_oldest(_FORGOTTEN_AT_ONCE)
        self._live_bytes += self._index.size() - before
