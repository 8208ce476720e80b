"""OpenTelemetry's first instrumentation of the OpenAI Agents SDK, which writes each block as its Python repr."""

from ..extraction import embedded
from ..extraction.dialect import Dialect

DIALECT = Dialect(
    "openai_agents", read=embedded.unpack, scopes=("opentelemetry.instrumentation.openai_agents",)
)
