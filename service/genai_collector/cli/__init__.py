"""The `genai-collector` command. Each subcommand imports what it needs only when it runs."""

from typing import Any

import click

from .. import __version__
from ..component.errors import PermanentError
from ..config.errors import UserError
from ..util.terminal import printable
from .demo import demo
from .offline import normalize
from .queue import queue
from .run import run, validate
from .viewer import show, tail, ui


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UserError, PermanentError) as error:
            raise click.ClickException("\n".join(map(printable, str(error).split("\n")))) from None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="genai-collector %(version)s")
def main() -> None:
    """Receives OTLP, rewrites GenAI messages into one shape, and forwards them without losing any."""


for command in (run, validate, normalize, show, tail, ui, queue, demo):
    main.add_command(command)
