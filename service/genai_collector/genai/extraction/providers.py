"""The names that emitters give providers, and the conventions' names for them."""

from typing import Any

_CONVENTIONAL = {
    **dict.fromkeys(("vertex_ai", "vertexai", "vertex_ai_beta"), "gcp.vertex_ai"),
    "gemini": "gcp.gemini",
    "google": "gcp.gen_ai",
    "az.ai.inference": "azure.ai.inference",
    **dict.fromkeys(("az.ai.openai", "azure"), "azure.ai.openai"),
    "xai": "x_ai",
    **dict.fromkeys(("aws", "bedrock", "amazon-bedrock"), "aws.bedrock"),
    **dict.fromkeys(("mistral", "mistralai"), "mistral_ai"),
}


def conventional(name: Any) -> str | None:
    return _CONVENTIONAL.get(name.lower(), name.lower()) if isinstance(name, str) else None
