"""Every type of component. Its folder has a `FACTORY`, and is imported only when a config names the type."""

from importlib import import_module

from .factory import Factory

# Section -> type -> folder in the package of that section.
REGISTRY = {
    "receivers": {
        "otlp": "otlp",
        "kafka": "kafka",
    },
    "processors": {
        "normalize": "normalize",
        "redact": "redact",
        "limit": "limit",
        "usage": "usage",
        "python": "python",
        "attributes": "attributes",
        "resource": "resource",
        "resourcedetection": "resourcedetection",
        "resource_detection": "resourcedetection",
        "filter": "filter",
        "transform": "transform",
        "probabilistic_sampler": "probabilistic_sampler",
        "tail_sampling": "tail_sampling",
        "join_logs": "join_logs",
        "offload": "offload",
        "history": "history",
    },
    "connectors": {
        "forward": "forward",
        "routing": "routing",
    },
    "exporters": {
        "otlp_http": "otlp_http",
        "otlp_grpc": "otlp_grpc",
        "otlphttp": "otlp_http",
        "otlp": "otlp_grpc",
        "file": "file",
        "debug": "debug",
        "nop": "nop",
        "kafka": "kafka",
    },
    "extensions": {
        "bearertokenauth": "bearertokenauth",
        "basicauth": "basicauth",
        "oauth2client": "oauth2client",
        "sigv4auth": "sigv4auth",
        "headers_setter": "headers_setter",
        "health_check": "health_check",
        "file_storage": "file_storage",
    },
}


def type_of(name: str) -> str:
    """`normalize` for `normalize/phoenix`, and `traces` for a pipeline named `traces/phoenix`."""
    return name.partition("/")[0]


def factory_of(section: str, name: str) -> Factory:
    factory: Factory = import_module(f"..{section}.{REGISTRY[section][type_of(name)]}", __package__).FACTORY
    return factory
