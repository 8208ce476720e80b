"""Each instrumentation's way of recording a call, read into the target attributes."""

from typing import Literal

DialectName = Literal[
    "openinference",
    "litellm",
    "openllmetry",
    "vercel",
    "logfire",
    "pydantic_ai",
    "strands",
    "google_adk",
    "openlit",
    "semconv",
]
