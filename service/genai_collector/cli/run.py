"""`run` and `validate`."""

from typing import Any

import click

from ..util.terminal import printable
from . import options
from .options import address_option, option


@click.command()
@option(
    "--export",
    "Where to send data.  [default: OTEL_EXPORTER_OTLP_ENDPOINT, else a file in the data folder]",
    metavar="URL",
)
@options.transport_options
@address_option("--grpc", "Where to listen for OTLP/gRPC.", 4317)
@address_option("--http", "Where to listen for OTLP/HTTP.", 4318)
@options.admin_option
@options.data_dir_option
@option("--queue-size", "The most disk that each signal's queue may use.  [default: 1GiB]", metavar="SIZE")
@options.processing_options
@option("--workers", "Processes behind the same ports.  [default: 1]", type=click.IntRange(1), metavar="N")
@option("--log-level", "[default: info]", type=click.Choice(["debug", "info", "warn", "error"]))
@option("--log-format", "[default: text]", type=click.Choice(["text", "json"]))
@options.config_option
def run(**given: Any) -> None:
    """Receive, rewrite and forward telemetry.

    Each option is also a variable: --data-dir is GENAI_COLLECTOR_DATA_DIR.
    """
    from ..runtime.serve import serve

    serve(lambda: options.load_config(given))


@click.command()
@options.config_files("The YAML file to check; repeatable.", required=True)
def validate(**given: Any) -> None:
    """Check a config file and exit. A variable that is unset here is only a warning."""
    from ..runtime.build import build_transforms
    from ..runtime.startup import refuse_loops

    warnings: list[str] = []
    try:
        config = options.load_config(given, warnings)
    finally:
        for warning in warnings:
            click.echo(f"warning: {printable(warning)}", err=True)
    refuse_loops(config)
    build_transforms(config, data_dir=None)
    for note in config.notes:
        click.echo(f"note: {printable(note)}", err=True)
    click.echo(f"{printable(', '.join(map(str, given['config'])))} is valid")
