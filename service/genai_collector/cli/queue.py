"""`queue`: see and handle what is stored, whether or not the service is running."""

import json
import os
import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..component.factory import SIGNAL_NAMES
from ..config.errors import UserError, nearest
from ..util.terminal import human_bytes, printable
from . import options

if TYPE_CHECKING:
    from ..storage.maintenance import Selection

_MEANINGS = {
    "queued": "waiting to be sent",
    "held": "held: waiting for the rest of a trace, or for its turn to go on",
    "rejected": "set aside: the destination called it bad data",
    "too_large": "set aside: too large for the destination",
    "failing": "set aside: kept failing while other data passed",
    "damaged": "set aside: unreadable bytes of a queue file",
    "undecodable": "set aside: Kafka records that are not OTLP",
}


@click.group()
def queue() -> None:
    """See and handle stored data. The service may be running."""


def _subcommand(function: Any) -> click.Command:
    function = click.option("--exporter", metavar="NAME", help="Only this exporter's data.")(function)
    function = click.option("--signal", type=click.Choice(SIGNAL_NAMES), help="Only this signal.")(function)
    return queue.command()(options.data_dir_option(options.config_option(function)))


def _select(exporter: str | None, signal: str | None, **given: Any) -> Selection:
    from ..storage import segments
    from ..storage.inventory import spools
    from ..storage.maintenance import Selection

    data_dir = options.locate_service(given).data_dir
    if not data_dir.is_dir() or not os.access(data_dir, os.R_OK | os.X_OK):
        raise UserError(f"cannot read a data folder at {data_dir}; name the service's with --data-dir")
    owners = sorted(
        {each[0] for each in segments.folders(data_dir)} | {owner for owner, _ in spools(data_dir)}
    )
    if exporter and exporter not in owners:
        raise UserError(f"--exporter: {exporter!r} has no queue in {data_dir}; {nearest(exporter, owners)}")
    return Selection(data_dir, exporter, signal)


@_subcommand
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def status(as_json: bool, **given: Any) -> None:
    """Show what is queued, held and set aside."""
    selection = _select(**given)
    usages = selection.usages()
    if as_json:
        keys = ("exporter", "signal", "state", "items", "bytes", "oldest_age_seconds")
        rows = [
            (each.owner, each.signal.name, each.state, each.items, each.size, each.age) for each in usages
        ]
        click.echo(json.dumps([dict(zip(keys, row, strict=True)) for row in rows]))
        return
    if not usages:
        click.echo(printable(f"Nothing is stored in {selection.data_dir}."))
        return
    table = [("EXPORTER", "SIGNAL", "ITEMS", "SIZE", "OLDEST", "STATE")]
    for each in usages:
        meaning = _MEANINGS.get(each.state, "left alone: not written by this release")
        age = str(timedelta(seconds=int(each.age)))
        table.append(
            (printable(each.owner), each.signal.name, str(each.items), human_bytes(each.size), age, meaning)
        )
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        click.echo("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


@_subcommand
@click.option(
    "--to", metavar="NAME", help="Give the data, queued data too, to this exporter. Needs --exporter."
)
def retry(to: str | None, **given: Any) -> None:
    """Put set-aside data back in the queue.

    After renaming an exporter, `--exporter OLD --to NEW` hands its stored data over.
    """
    if to and not given["exporter"]:
        raise click.UsageError("--to needs --exporter")
    _report("queued for delivery", *_select(**given).requeue(to))


@_subcommand
@click.option("--set-aside", is_flag=True, help="Leave out data that is waiting to be sent.")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help="A new file, mode 0600.  [default: standard output]",
)
def export(set_aside: bool, output: Path | None, **given: Any) -> None:
    """Write stored data as OTLP JSON lines. It stays stored."""
    from ..storage.files import open_private

    selection = _select(**given)
    try:
        with open(
            open_private(output, os.O_WRONLY | os.O_EXCL) if output else os.dup(sys.stdout.fileno()), "wb"
        ) as file:
            file.writelines(selection.json_lines(queued_too=not set_aside))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"{error.filename or output}: {error.strerror}") from None


@_subcommand
@click.option("--queued", is_flag=True, help="Also delete data that is waiting to be sent.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def drop(queued: bool, yes: bool, **given: Any) -> None:
    """Delete set-aside data for good."""
    selection = _select(**given)
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("add --yes to delete data without being asked")
        click.confirm(f"Delete the {'queued and ' if queued else ''}set-aside data for good?", abort=True)
    _report("deleted", *selection.drop(queued_too=queued))


def _report(action: str, items: int, size: int, busy: int) -> None:
    click.echo(f"{items} items ({human_bytes(size)}) {action}.")
    if busy:
        raise UserError(f"{busy} files are being written or sent by the service, and were left; try again")
