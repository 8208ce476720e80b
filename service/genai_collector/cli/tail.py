"""`tail`: watch spans pass through a running service."""

import http.client
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import click

from ..config.addresses import Address
from ..config.errors import UserError
from ..util.terminal import printable
from . import options

_MAX_CHARACTERS = 1000
# The service sends a line at least every 15 s.
_SILENCE = 60


@click.command()
@click.option("--service", metavar="NAME", help="Only spans of this service.name.")
@click.option("--model", metavar="NAME", help="Only spans with this request or response model.")
@click.option("--trace-id", metavar="HEX", help="Only spans of this trace.")
@click.option("--json", "as_json", is_flag=True, help="Print the NDJSON stream as it comes.")
@click.option("--full", is_flag=True, help=f"Do not shorten texts to {_MAX_CHARACTERS} characters.")
@options.admin_option
@options.data_dir_option
@options.config_option
def tail(as_json: bool, full: bool, **given: Any) -> None:
    """Watch spans as they leave the processors. This shows prompts, so it needs the service's data folder."""
    from ..runtime import data_folder

    filters = {name: value for name in ("service", "model", "trace_id") if (value := given.pop(name))}
    config = options.locate_service(given)
    try:
        token = data_folder.read_token(config.data_dir)
    except OSError as error:
        raise UserError(
            f"cannot read {error.filename}: {error.strerror}; name the service's --data-dir"
        ) from None
    with suppress(KeyboardInterrupt):
        lines = _stream(config.admin, token, filters)
        if as_json:
            for line in lines:
                click.echo(_escaped(line) if sys.stdout.isatty() else line, nl=False)
        else:
            _show(lines, None if full else _MAX_CHARACTERS)


def _stream(admin: Address, token: str, filters: dict[str, str]) -> Iterator[bytes]:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(admin.host, admin.host)
    connection = http.client.HTTPConnection(host, admin.port, timeout=_SILENCE)
    try:
        connection.request(
            "GET", f"/tail?{urlencode(filters)}", headers={"Authorization": f"Bearer {printable(token)}"}
        )
        response = connection.getresponse()
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise UserError(f"cannot reach the admin port at {admin}: {cause}; is the service running?") from None
    if response.status != 200:
        cause = response.read(300).decode(errors="replace").strip()
        raise UserError(f"the service answered HTTP {response.status} {response.reason}: {cause}")
    click.echo(f"Watching {admin}. Ctrl-C stops.", err=True)
    with suppress(OSError, http.client.HTTPException):
        yield from (line for line in response if line.endswith(b"\n"))
    raise UserError("the service closed the stream")


def _escaped(line: bytes) -> str:
    """The same JSON in ASCII, since it may hold C1 controls."""
    return json.dumps(json.loads(line), separators=(",", ":")) + "\n"


def _show(lines: Iterator[bytes], max_characters: int | None) -> None:
    from opentelemetry.proto.trace.v1.trace_pb2 import Span
    from rich.console import Console

    from ..otlp import views_pb2
    from ..otlp.codec import json_decode
    from ..otlp.record import Record
    from .conversation import draw

    console = Console()
    for line in lines:
        event = json.loads(line)
        value = event["value"]
        if event["type"] == "chunk":
            encoded = json_decode.decode_message(Span.DESCRIPTOR, json.dumps(value).encode())
            resource = {each["key"]: each["value"] for each in value["resource"].get("attributes", ())}
            service = resource.get("service.name", {}).get("stringValue", "")
            console.print(
                draw(Record(views_pb2.Span.FromString(encoded)), service, value["rules"], max_characters)
            )
        elif "missed" in value:
            console.print(f"… {value['missed']:d} spans passed unseen", style="yellow", highlight=False)
