"""Each instrumentation's way of recording a call. A dialect is a file with a `DIALECT`, and its name below."""

from typing import Literal

# Where two offer the same attribute, the earlier counts. OpenLIT's correction needs the cache counts of semconv.
DialectName = Literal[
    "openinference",
    "litellm",
    "openllmetry",
    "vercel",
    "logfire",
    "pydantic_ai",
    "strands",
    "google_adk",
    "semconv",
    "openlit",
]
