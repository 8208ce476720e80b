"""Who serves a model, in the conventions' words."""

import re
from functools import lru_cache
from typing import Any

_CONVENTIONAL = {
    **dict.fromkeys(
        ("vertex_ai", "vertexai", "vertex_ai_beta", "google.vertex", "vertex", "google_vertexai"),
        "gcp.vertex_ai",
    ),
    **dict.fromkeys(("gemini", "googleai", "google.generative-ai", "google_genai"), "gcp.gemini"),
    "google": "gcp.gen_ai",
    "az.ai.inference": "azure.ai.inference",
    **dict.fromkeys(("az.ai.openai", "azure", "azure_openai", "azure-openai"), "azure.ai.openai"),
    "xai": "x_ai",
    **dict.fromkeys(
        ("aws", "bedrock", "amazon-bedrock", "amazon_bedrock", "aws_bedrock", "bedrock_converse"),
        "aws.bedrock",
    ),
    **dict.fromkeys(("mistral", "mistralai"), "mistral_ai"),
}
_FRAMEWORK = re.compile(
    r"lang(chain|graph)|strands|gcp\.vertex\.agent|spring|autogen|ag2|litellm|crewai|llama.?index|mastra|pydantic"
    r"|semantic.?kernel|.*agent.framework|haystack|dspy|smolagents|agno|genkit|livekit|pipecat|vercel|ruby.?llm"
)
# As in `openai.chat`: a provider and one of its APIs.
_API = re.compile(r"\.(chat|responses|messages|completion|embeddings?|image|speech|transcription)$")
_BY_HOST = {
    "openai.com": "openai",
    "anthropic.com": "anthropic",
    **dict.fromkeys(("openai.azure.com", "cognitiveservices.azure.com", "azure-api.net"), "azure.ai.openai"),
    **dict.fromkeys(("services.ai.azure.com", "models.ai.azure.com"), "azure.ai.inference"),
    "generativelanguage.googleapis.com": "gcp.gemini",
    "aiplatform.googleapis.com": "gcp.vertex_ai",
    **dict.fromkeys(("together.xyz", "together.ai"), "together"),
    **dict.fromkeys(("moonshot.ai", "moonshot.cn"), "moonshotai"),
    **dict.fromkeys(("cohere.com", "cohere.ai"), "cohere"),
    **{f"{name}.com": name for name in ("groq", "deepseek", "deepinfra", "ollama", "nvidia")},
    **{
        f"{name}.ai": name
        for name in ("openrouter", "fireworks", "perplexity", "cerebras", "novita", "sambanova")
    },
    "mistral.ai": "mistral_ai",
    "x.ai": "x_ai",
    "huggingface.co": "huggingface",
}
_HOST_SUFFIX = re.compile(rf"(?:^|[.-])({'|'.join(map(re.escape, _BY_HOST))})$")
_BY_PORT = {"11434": "ollama", "1234": "lmstudio"}
_ADDRESS = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:]*)(?::(\d+))?")
_LONGEST = 200
# Where emitters say which server they called.
ADDRESS_KEYS = ("server.address", "gen_ai.request.base_url", "gen_ai.openai.api_base", "llm.request.base_url")


def conventional(name: Any, address: str = "") -> str | None:
    """None for a framework's own name. Emitters say `openai` for any compatible server, so there `address` decides."""
    return _conventional(name[:_LONGEST], address[:_LONGEST]) if isinstance(name, str) else None


@lru_cache(maxsize=1024)
def _conventional(name: str, address: str) -> str | None:
    name = _API.sub("", name.lower())
    if not name or _FRAMEWORK.match(name):
        return at(address)
    return (name == "openai" and at(address)) or _CONVENTIONAL.get(name) or at(name) or name


def at(address: str) -> str | None:
    """The provider of a host or a URL, if it is one that we know."""
    parts = _ADDRESS.match(address.lower())
    assert parts
    if parts[1].startswith("bedrock-") and parts[1].endswith((".amazonaws.com", ".api.aws")):
        return "aws.bedrock"
    return _BY_HOST[known[1]] if (known := _HOST_SUFFIX.search(parts[1])) else _BY_PORT.get(parts[2])


def address_in(get: Any) -> str:
    """The server that a record names, given the function that gets its attributes."""
    for key in ADDRESS_KEYS:
        if (address := get(key)) and type(address) is str:
            port = None if ":" in address else get("server.port")
            return f"{address}:{port}" if type(port) in (int, str) else address
    return ""
