"""How reasoning and media parts are spelled, in either direction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ..parts import Part

SpellingName = Literal["canonical", "semconv"]

URL_TYPES = {modality: f"{modality}-url" for modality in ("image", "audio", "video", "document")}
_MODALITY_OF_TYPE = {url_type: modality for modality, url_type in URL_TYPES.items()}


def modality_of(mime_type: object) -> str | None:
    """`image`, `audio` or `video`, if the MIME type says so."""
    if not isinstance(mime_type, str):
        return None
    family, slash, _ = mime_type.lower().partition("/")
    return family if slash and family in ("image", "audio", "video") else None


def _move(part: Part, old: str, new: str) -> bool:
    """Rename a key, unless the new one already holds something else."""
    if old not in part or part.get(new, part[old]) != part[old]:
        return False
    part[new] = part.pop(old)
    return True


def _canonical_media(part: Part) -> str | None:
    kind = part["type"]
    if kind != "uri" and not kind.endswith("-url"):
        return None
    changed = _move(part, "uri", "url")
    if kind == "uri":
        modality = part["modality"] if "modality" in part else modality_of(part.get("mime_type"))
        if isinstance(modality, str) and modality in URL_TYPES:
            part["type"] = URL_TYPES[modality]
            part.pop("modality", None)
            changed = True
    return "uri_to_url" if changed else None


def _semconv_media(part: Part) -> str | None:
    kind = part["type"]
    if kind == "binary":
        part["type"] = "blob"
        _move(part, "media_type", "mime_type")
        part.setdefault("modality", modality_of(part.get("mime_type")) or "document")
        return "binary_to_blob"
    if kind != "uri" and not kind.endswith("-url"):
        return None
    changed = _move(part, "url", "uri")
    if kind in _MODALITY_OF_TYPE:
        part["type"] = "uri"
        part.setdefault("modality", _MODALITY_OF_TYPE[kind])
        changed = True
    return "url_to_uri" if changed else None


@dataclass(frozen=True, slots=True)
class Spelling:
    foreign_thinking: str
    thinking: str
    thinking_rule: str
    # Edits a part that has a string type and no null members. Returns the rule that changed it.
    respell_media: Callable[[Part], str | None]


SPELLINGS: dict[SpellingName, Spelling] = {
    "canonical": Spelling("reasoning", "thinking", "reasoning_to_thinking", _canonical_media),
    "semconv": Spelling("thinking", "reasoning", "thinking_to_reasoning", _semconv_media),
}
