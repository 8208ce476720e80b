"""OpenTelemetry's consistent sampling: an item is kept if its 56 random bits reach a threshold."""

import math
import struct
from functools import lru_cache

NEVER = 1 << 56
_BUCKET_BITS = 14
_BUCKETS = 1 << _BUCKET_BITS


def single_precision(number: float) -> float:
    """The Go Collector holds the percentage so, which decides the last digit of a threshold."""
    return float(struct.unpack("f", struct.pack("f", number))[0])


def of_probability(probability: float, precision: int) -> int:
    """`precision` counts the hexadecimal digits after any leading zeros or f's."""
    if probability >= 1 or probability < 1 / NEVER:
        return 0 if probability >= 1 else NEVER
    leading = max(-math.frexp(each)[1] // 4 for each in (probability, 1 - probability))
    shift = 4 * (14 - min(14, precision + leading))
    return (NEVER - round(probability * NEVER) + (1 << shift >> 1)) >> shift << shift


def of_buckets(percentage: float) -> int:
    kept = int(single_precision(percentage * single_precision(_BUCKETS / 100)))
    return (_BUCKETS - kept) << 42


@lru_cache(maxsize=1024)
def randomness_by_hash(data: bytes, seed: int) -> int:
    hashed = 0x811C9DC5  # FNV-1a
    for byte in seed.to_bytes(4, "little") + data:
        hashed = (hashed ^ byte) * 0x01000193 & 0xFFFFFFFF
    bucket, rest = hashed % _BUCKETS, hashed >> (32 - _BUCKET_BITS)
    return (_BUCKETS - 1 - bucket) << 42 | (rest ^ rest << 10) << _BUCKET_BITS | bucket


def spelled(threshold: int) -> str:
    return f"{threshold:014x}".rstrip("0") or "0"
