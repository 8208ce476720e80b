"""`normalize`: the processors over files."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import click

from ...component.factory import SIGNAL_NAMES
from ...config.errors import ConfigError
from ...config.loading import load
from ...config.model import Config
from ...config.options import Options
from ...telemetry import logs
from ...util.terminal import printable
from .. import options

_CHANGES_FOUND, _TROUBLE = 1, 2


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--diff", is_flag=True, help="Show what would change, and write no data.")
@click.option("--check", is_flag=True, help="Exit with 1 if anything would change, and write no data.")
@click.option("--restore-history", is_flag=True, help="Put back what `--history new` left out.")
@click.option("--export", metavar="URL", help="Send the results to a backend, and write no data.")
@options.transport_options
@options.processing_options
@options.config_option
@click.option(
    "--pipeline", metavar="NAME", help="The config's pipeline to run.  [default: each signal's first]"
)
@click.option(
    "--signal", type=click.Choice(SIGNAL_NAMES), help="What protobuf input holds.  [default: detected]"
)
def normalize(
    files: tuple[str, ...],
    diff: bool,
    check: bool,
    restore_history: bool,
    pipeline: str | None,
    signal: str | None,
    **given: Any,
) -> None:
    """Rewrite files, or standard input, to standard output.

    Reads OTLP protobuf, OTLP/JSON, JSON lines and bare message lists, gzipped or not. Exits with 2 if some
    input could not be read or exported.
    """
    from ...otlp.signals import SIGNALS
    from .job import Job
    from .reader import Problem, Request, read_documents

    if given["export"] and (diff or check):
        raise click.UsageError("--export cannot go with --diff or --check")
    if not files and sys.stdin.isatty():
        raise click.UsageError("name a file, or pipe one in")
    logs.configure("warn" if given["usage"] else "error", as_json=False)
    sending = Options(**{name: given.pop(name) for name in ("export", "protocol", "header", "compression")})
    sending = replace(sending, backend=given["backend"])
    with ExitStack() as stack:
        backfill = None
        if sending.export:
            from .backfill import Backfill

            backfill = stack.enter_context(closing(Backfill(load(sending))))
        output: Any = "diff" if diff else "none" if check else "data"
        job = stack.enter_context(closing(Job(_processing_config(given), pipeline, output, backfill)))
        restorer = None
        if restore_history:
            from .restoring import Restorer

            restorer = stack.enter_context(closing(Restorer()))
        for name in files or ("-",):
            try:
                with _opened(name, quiet=sys.stdout.isatty() and not (backfill or check)) as file:
                    for document in read_documents(
                        "stdin" if name == "-" else name, file, SIGNALS.get(signal or "")
                    ):
                        if restorer and isinstance(document, Request):
                            restorer.add(document)
                        else:
                            job.take(document)
            except BrokenPipeError:
                raise
            except OSError as error:
                job.take(Problem(name, error.strerror or "cannot be read"))
        for request in restorer.restored() if restorer else ():
            job.take(request)
        if restorer and restorer.incomplete:
            job.take(
                Problem(
                    "--restore-history",
                    f"{restorer.incomplete} spans refer to a span that is not in the input",
                )
            )
        job.finish()
        if backfill:
            backfill.flush()
            click.echo(f"sent {backfill.sent} items; the backend refused {backfill.refused}", err=True)
    if check:
        click.echo(f"{job.changed} items would change" if job.changed else "nothing would change", err=True)
    if job.problems or (backfill and backfill.refused):
        sys.exit(_TROUBLE)
    sys.exit(_CHANGES_FOUND if check and job.changed else 0)


def _processing_config(given: dict[str, Any]) -> Config:
    unset: list[str] = []
    config = options.load_config(given, unset)
    # An exporter's missing token does not matter here.
    for problem in unset:
        if problem.startswith("processors."):
            raise ConfigError(problem)
    return config


@contextmanager
def _opened(name: str, quiet: bool) -> Iterator[Any]:
    """The file, with a progress bar if someone is watching and the data does not go to the same screen."""
    with open(sys.stdin.fileno() if name == "-" else name, "rb", 1 << 20, closefd=name != "-") as file:
        if quiet or not sys.stderr.isatty():
            yield file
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
            task = bar.add_task(printable(name), total=os.fstat(file.fileno()).st_size or None)
            yield io.BufferedReader(_Counted(file, lambda size: bar.advance(task, size)), 1 << 20)


class _Counted(io.RawIOBase):
    def __init__(self, file: Any, on_read: Callable[[int], None]) -> None:
        self._file, self._on_read = file, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto1(buffer)
        self._on_read(size)
        return size
