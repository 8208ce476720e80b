"""`show`: lists the traces in files, or draws one."""

import math

import click
from rich.console import Console

from ...util.terminal import printable
from ..inputs import documents_in, progress_bar
from .index import Index, Query
from .loading import add_document
from .terminal import draw_list, draw_trace


def show_files(files: list[str], query: Query, most: int, max_characters: int | None) -> int:
    """Returns the exit status."""
    index, problems = Index(), 0
    for name in files:
        with progress_bar(name) as on_read:
            for problem in filter(None, (add_document(index, each) for each in documents_in(name, on_read))):
                problems += 1
                click.echo(printable(problem), err=True)
    if query.text:
        index.search(query.text, math.inf)
    console, found = Console(), index.traces(query, most + 1)
    if len(found) == 1:
        trace, is_whole = index.trace(found[0].trace_id)
        draw_trace(console, trace, max_characters)
        if not is_whole:
            click.echo("The trace is too large to draw whole, so its later spans are left out.", err=True)
    elif found:
        draw_list(console, found[:most])
        more = f"These are the latest {most}; --limit shows more. " if len(found) > most else ""
        click.echo(f"{more}To draw one, add --trace-id {found[0].trace_id[:12]}", err=True)
    else:
        click.echo("No trace matches." if any(query) else "There is no trace in the input.", err=True)
    return 2 if problems else 0 if found else 1
