"""RubyLLM, whose input count leaves out the cache for every provider."""

from ..extraction.dialect import Dialect

DIALECT = Dialect(
    "ruby_llm",
    scopes=("OpenTelemetry::Instrumentation::RubyLLM", "ruby_llm"),
    counts_cache_beside=lambda span: True,
)
