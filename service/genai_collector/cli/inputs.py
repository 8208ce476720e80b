"""Opens the files that a command is given, and tells how far they have been read."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..otlp.signals import Signal
from ..util.terminal import printable
from .reader import Document, Problem, read_documents

type OnRead = Callable[[int], None]


def documents_in(
    name: str, on_read: OnRead | None = None, signal: Signal | None = None
) -> Iterator[Document]:
    """`-` is standard input. A file that cannot be read is one more problem."""
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", 1 << 20, closefd=name != "-") as file:
            counted: Any = io.BufferedReader(_Counted(file, on_read), 1 << 20) if on_read else file
            yield from read_documents("stdin" if name == "-" else name, counted, signal)
    except OSError as error:
        yield Problem(name, error.strerror or "cannot be read")


def size_of(name: str) -> int:
    """0 if it is not known."""
    try:
        return (os.fstat(sys.stdin.fileno()) if name == "-" else os.stat(name)).st_size
    except OSError:
        return 0


@contextmanager
def progress_bar(name: str, quiet: bool = False) -> Iterator[OnRead | None]:
    """Only if someone is watching."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(printable(name), total=size_of(name) or None)
        yield lambda size: bar.advance(task, size)


class _Counted(io.RawIOBase):
    def __init__(self, file: Any, on_read: OnRead) -> None:
        self._file, self._on_read = file, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto1(buffer)
        self._on_read(size)
        return size
