"""An OTLP sidecar that rewrites GenAI messages into one shape."""

__version__ = "0.1.0"
