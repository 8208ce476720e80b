"""Each instrumentation's way of recording a call. A dialect is a file with a `DIALECT`, and its name below."""

from typing import Literal

# Where two offer the same attribute, the earlier counts.
DialectName = Literal[
    "openinference",
    "litellm",
    "openllmetry",
    "vercel",
    "logfire",
    "pydantic_ai",
    "strands",
    "google_adk",
    "langfuse",
    "langsmith",
    "mlflow",
    "genkit",
    "laminar",
    "mastra",
    "llama_index",
    "spring_ai",
    "livekit",
    "pipecat",
    "sentry",
    "openrouter",
    "claude_code",
    "codex",
    "bedrock",
    "ruby_llm",
    "openai_agents",
    "semantic_kernel",
    "semconv",
    "openlit",
    "shapes",
]
