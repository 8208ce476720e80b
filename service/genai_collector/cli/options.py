"""Options that several commands share. Each is also a variable, `GENAI_COLLECTOR_<NAME>`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..config.addresses import listen_address
from ..config.backends import BACKENDS
from ..config.loading import load
from ..config.model import Config
from ..config.option_exporters import PROTOCOLS
from ..config.options import Options

type Command = Callable[..., Any]
type Decorator = Callable[[Command], Command]


class _CommaSeparated(click.types.StringParamType):
    envvar_list_splitter = ","


class _ConfigFile(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return Path(str(value).removeprefix("file:"))

    def split_envvar_value(self, rv: str) -> list[str]:
        return [rv]


def _variable_of(option: str) -> str:
    return "GENAI_COLLECTOR_" + option.lstrip("-").upper().replace("-", "_")


def option(name: str, help: str, **settings: Any) -> Decorator:
    return click.option(name, envvar=_variable_of(name), help=help, **settings)


def _choice(name: str, help: str, *choices: str) -> Decorator:
    return option(name, f"{help}  [default: {choices[0]}]", type=click.Choice(choices))


def _switch(name: str, help: str) -> Decorator:
    """A flag that `--backend` may set, so it can be switched off too."""
    return click.option(f"{name}/--no-{name[2:]}", envvar=_variable_of(name), help=help, default=None)


def _address(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    try:
        return value and str(listen_address(value))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def address_option(name: str, help: str, port: int) -> Decorator:
    return option(name, f"{help}  [default: 127.0.0.1:{port}]", metavar="HOST:PORT", callback=_address)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def config_files(help: str, required: bool = False) -> Decorator:
    return option("--config", help, type=_ConfigFile(), metavar="FILE", multiple=True, required=required)


config_option = config_files("A YAML file in the Go Collector's layout; repeatable, and later files win.")
data_dir_option = option(
    "--data-dir", "Holds the queue and the admin token.  [default: the user's state folder]", metavar="DIR"
)
page_options = together(
    option(
        "--listen",
        "Where to serve the page.  [default: a free port on 127.0.0.1]",
        metavar="HOST:PORT",
        callback=_address,
    ),
    option("--no-browser", "Only print the page's URL.", is_flag=True),
)
admin_option = address_option("--admin", "The address of /metrics, /healthz, /readyz and /tail.", 8888)
transport_options = together(
    _choice("--protocol", "How to export.", *PROTOCOLS),
    option(
        "--header",
        "A header to export with; repeatable.",
        metavar="K=V",
        multiple=True,
        type=_CommaSeparated(),
    ),
    _choice("--compression", "Compression of exports.", "gzip", "zstd", "none"),
)
processing_options = together(
    option(
        "--backend",
        "Set what this backend needs. Other options override that.",
        type=click.Choice(list(BACKENDS), case_sensitive=False),
    ),
    _choice("--spelling", "`thinking` and `image-url`, or `reasoning` and `uri`.", "canonical", "semconv"),
    _choice("--strip-nulls", "Whether nulls also go from tool arguments and results.", "envelope", "all"),
    option("--remove-originals", "Remove a dialect's attributes once they are converted.", is_flag=True),
    _switch("--split-tool-results", "Give each tool result a message of its own."),
    _switch("--strict-messages", "Write messages as JSON text, and each answer with a finish reason."),
    option("--redact", "Mask e-mail addresses, phone and card numbers, IBANs and keys.", is_flag=True),
    option(
        "--max-attribute-bytes",
        "Shorten longer attributes, keeping JSON valid; 0 is no limit.",
        type=click.IntRange(0),
        metavar="N",
    ),
    option("--usage", "Price model calls and count their tokens.", is_flag=True),
    option("--cost-attribute", "Another attribute for --usage to write a call's cost to.", metavar="KEY"),
    option(
        "--usage-label",
        "An attribute to count usage by; repeatable.",
        metavar="KEY",
        multiple=True,
        type=_CommaSeparated(),
    ),
    option(
        "--resource",
        "A resource attribute to set; repeatable.",
        metavar="K=V",
        multiple=True,
        type=_CommaSeparated(),
    ),
    option(
        "--sample",
        "Keep every trace with an error, and this share of the others.",
        type=click.FloatRange(0, 100),
        metavar="PERCENT",
    ),
    option("--only-genai", "Keep only the traces that have a GenAI span.", is_flag=True),
    _switch("--join-logs", "Put the messages of GenAI log records on their spans."),
    _choice("--history", "`new` sends each input message once in a trace.", "all", "new"),
    option("--offload", "Move inline media to a folder, or to s3://, gs:// or az://.", metavar="URL"),
    option("--offload-public-url", "Where readers find the media that was moved.", metavar="URL"),
)


def load_config(options: dict[str, Any], warnings: list[str] | None = None) -> Config:
    source = click.get_current_context().get_parameter_source
    from_variables = [name for name in options if source(name) is ParameterSource.ENVIRONMENT]
    return load(Options(**options), from_variables, warnings)


def locate_service(options: dict[str, Any]) -> Config:
    """The config as far as the data folder and the admin address go. Other settings may lack their variables."""
    return load_config(options, warnings=[])
