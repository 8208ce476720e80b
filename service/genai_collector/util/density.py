"""Tells at almost no cost whether data may hold very many tiny elements, each of which costs an object."""

from random import random

# Above this many marks, data is not parsed in one go.
DENSE = 64 << 10

# The length of a short protobuf message is one of these bytes.
PROTOBUF_MARKS = bytes(range(32))
# Those of a message of under eight bytes, and the tag of an event. Ordinary spans have few of these.
COSTLY_PROTOBUF_MARKS = bytes(range(8)) + b"\x5a\xda"
# One of these comes before each JSON value in a list or an object.
JSON_MARKS = b"[{,"

_STRIDE = 251


def estimate(data: bytes, marks: bytes, start: int = 0, end: int | None = None) -> int:
    """About how many bytes are one of `marks`, from a sample that starts where no sender can foresee."""
    sample = bytes(data[start + int(random() * _STRIDE) : end : _STRIDE])
    return (len(sample) - len(sample.translate(None, marks))) * _STRIDE


def is_dense(data: bytes, marks: bytes, limit: int = DENSE) -> bool:
    return len(data) > limit and estimate(data, marks) > limit
