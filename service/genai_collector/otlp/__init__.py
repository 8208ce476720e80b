"""OTLP on the wire: protobuf, OTLP/JSON, compression, splitting and status codes."""
