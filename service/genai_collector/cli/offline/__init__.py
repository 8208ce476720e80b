"""`normalize`: the processors over files."""

import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import click

from ...component.factory import SIGNAL_NAMES
from ...config.errors import ConfigError
from ...config.loading import load
from ...config.model import Config
from ...config.options import Options
from ...telemetry import logs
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
    from ..inputs import documents_in, progress_bar
    from ..reader import Problem, Request
    from .job import Job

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
            # A bar would mix with data that goes to the same screen.
            with progress_bar(name, quiet=sys.stdout.isatty() and not (backfill or check)) as on_read:
                for document in documents_in(name, on_read, SIGNALS.get(signal or "")):
                    if restorer and isinstance(document, Request):
                        restorer.add(document)
                    else:
                        job.take(document)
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
