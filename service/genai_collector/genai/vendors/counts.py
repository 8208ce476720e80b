"""Which count a name stands for. Emitters spell the same few words in very many ways, so the words are read."""

import re

from ...util.caching import BoundedCache
from .. import names

TOTAL = "total"

_WORD = re.compile(r"\d+[a-z]\b|\d+[a-z](?=_)|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_FILLER = frozenset(
    {"token", "tokens", "count", "counts", "usage", "detail", "details", "num", "metadata", "ephemeral"}
)
_SYNONYMS = {
    **dict.fromkeys(("input", "inputs", "prompt", "request"), "input"),
    **dict.fromkeys(
        ("output", "outputs", "completion", "candidates", "response", "generated", "generation"), "output"
    ),
    **dict.fromkeys(("cache", "cached"), "cache"),
    **dict.fromkeys(("write", "writes", "written", "creation", "created"), "write"),
    **dict.fromkeys(("reasoning", "thinking", "thought", "thoughts"), "reasoning"),
    **dict.fromkeys(("read", "reads", "hit", "content"), ""),
}
_MEANINGS = {
    "input": names.INPUT_TOKENS,
    "output": names.OUTPUT_TOKENS,
    "total": TOTAL,
    "input total": names.INPUT_TOKENS,
    "output total": names.OUTPUT_TOKENS,
    "audio input": names.AUDIO_INPUT_TOKENS,
    "audio output": names.AUDIO_OUTPUT_TOKENS,
    "image input": names.IMAGE_INPUT_TOKENS,
    "image output": names.IMAGE_OUTPUT_TOKENS,
    "reasoning": names.REASONING_TOKENS,
    "output reasoning": names.REASONING_TOKENS,
    "cache": names.CACHE_READ_TOKENS,
    "cache write": names.CACHE_CREATION_TOKENS,
    "1h cache write": names.ONE_HOUR_CACHE_TOKENS,
    "audio cache": names.AUDIO_CACHE_READ_TOKENS,
    "cache image": names.IMAGE_CACHE_READ_TOKENS,
    "requests search server tool use web": names.WEB_SEARCHES,
}
TARGETS = frozenset(_MEANINGS.values()) - {TOTAL}
_LONGEST_NAME = 100


def _meaning_of(name: str) -> str | None:
    if len(name) > _LONGEST_NAME:
        return None
    words = {_SYNONYMS.get(word, word) for word in map(str.lower, _WORD.findall(name))} - _FILLER - {""}
    if "cache" in words:
        words.discard("input")  # Only input is cached.
    return _MEANINGS.get(" ".join(sorted(words)))


# The attribute for a name such as `prompt_tokens_details.cached_tokens`, or `TOTAL`.
meaning_of = BoundedCache(_meaning_of, str.__sizeof__, 1 << 20).__getitem__
