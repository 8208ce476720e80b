"""From settings to an exporter. Each is imported only when it is used."""

from ..access import Tokens
from ..config import exporters as settings_types
from ..config.model import Config
from ..errors import ConfigError
from .base import Exporter


def build_exporter(config: Config, name: str) -> Exporter:
    try:
        return _build(config, name)
    except ConfigError as error:
        raise ConfigError(f"exporters.{name}: {error}") from None


def _build(config: Config, name: str) -> Exporter:
    settings = config.exporters[name]
    tokens = None
    if isinstance(settings, settings_types.OtlpExporterSettings):
        tokens = Tokens(token) if (token := config.bearer_token(settings.auth)) else None
    match settings:
        case settings_types.HttpExporterSettings():
            from .http import HttpExporter

            return HttpExporter(settings, tokens)
        case settings_types.GrpcExporterSettings():
            from .grpc import GrpcExporter

            return GrpcExporter(settings, tokens)
        case settings_types.FileExporterSettings():
            from .file import FileExporter

            return FileExporter(settings, config.data_dir)
        case settings_types.DebugExporterSettings():
            from .debug import DebugExporter

            return DebugExporter(settings)
    from .kafka import KafkaExporter

    return KafkaExporter(name, settings)
