"""`show`, `tail` and `ui`: the views of traces."""

import os
import sys
from contextlib import suppress
from typing import Any

import click

from ...config.errors import UserError
from .. import options
from .formats import parse_since

_MAX_CHARACTERS = 1000

_filters = options.together(
    click.option("--service", default="", metavar="NAME", help="Only this service.name."),
    click.option("--model", default="", metavar="NAME", help="Only this request or response model."),
    click.option("--trace-id", default="", metavar="HEX", help="Only this trace."),
    click.option("--full", is_flag=True, help=f"Do not shorten texts to {_MAX_CHARACTERS} characters."),
)
_of_the_service = options.together(options.admin_option, options.data_dir_option, options.config_option)
_files = click.argument("files", nargs=-1, metavar="[FILE]...")


def _since(_: click.Context, __: click.Parameter, value: str | None) -> int:
    try:
        return parse_since(value) if value else 0
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@_files
@click.option("--errors", is_flag=True, help="Only traces in which a span failed.")
@click.option(
    "--since", metavar="TIME", callback=_since, help="Such as 90m, 2d, yesterday or 2027-01-31T14:00."
)
@click.option("--search", "text", default="", metavar="TEXT", help="Only traces that hold this text.")
@_filters
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="The most traces to list."
)
@options.data_dir_option
@options.config_option
def show(files: tuple[str, ...], full: bool, limit: int, **given: Any) -> None:
    """List the traces in files, and draw one if only one matches.

    Reads what `normalize` reads. With no file, it reads the service's own output in the data folder.
    """
    from ...telemetry import logs
    from .index import Query
    from .listing import show_files
    from .service import own_files

    logs.configure("error", as_json=False)
    query = Query(**{name: given.pop(name) for name in Query._fields})
    config = options.locate_service(given)
    if not (names := list(files) or own_files(config)):
        raise UserError(f"the service has written no file in {config.data_dir}; name a file, or - for a pipe")
    sys.exit(show_files(names, query, limit, None if full else _MAX_CHARACTERS))


@click.command()
@_filters
@click.option("--json", "as_json", is_flag=True, help="Print the spans as NDJSON, as they come.")
@_of_the_service
def tail(as_json: bool, full: bool, **given: Any) -> None:
    """Watch spans and log records leave the processors. This shows prompts, so it needs the data folder."""
    import asyncio

    from ...telemetry import logs
    from .following import draw_passing, print_lines
    from .service import Service

    logs.configure("error", as_json=False)
    filters = {name: value for name in ("service", "model", "trace_id") if (value := given.pop(name))}
    service = Service(options.locate_service(given))
    with suppress(KeyboardInterrupt):
        asyncio.run(
            print_lines(service, filters)
            if as_json
            else draw_passing(service, filters, None if full else _MAX_CHARACTERS)
        )


@click.command()
@_files
@options.page_options
@_of_the_service
def ui(files: tuple[str, ...], listen: str | None, no_browser: bool, **given: Any) -> None:
    """Look at traces and at the pipeline in a browser.

    With no file, it shows the service's own output in the data folder, and follows the service while it runs.
    """
    from .service import Service, own_files
    from .web.server import serve

    config = options.locate_service(given)
    for name in files:
        if name != "-" and not os.access(name, os.R_OK):
            raise UserError(f"cannot read {name}")
    serve(list(files) or own_files(config), None if files else Service(config), listen, not no_browser)
