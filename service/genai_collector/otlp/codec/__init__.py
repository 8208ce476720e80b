"""Reading and writing requests: protobuf, OTLP/JSON, compression, limits and repair."""
