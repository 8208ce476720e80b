"""Vendor blocks that hold an image, a sound, a video or a document."""

import base64
import re
from typing import Any

from ..parts import VENDOR_DATA_KEYS, Part
from ..rules.spelling import URL_TYPES, modality_of
from .fields import Fields, present, take, with_rest

# Objects that vendors wrap around the URL, the bytes or the file id.
_WRAPPERS = (
    "content", "source", "s3Location", "image_url", "audio_url", "video_url", "input_audio", "file", "data",
)  # fmt: skip
_URL_KEYS = ("url", "uri", "image_url", "audio_url", "video_url", "file_url", "file_uri", "fileUri")
_MIME_TYPE_OF_FORMAT = {
    **{name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp")},
    **{name: f"audio/{name}" for name in ("wav", "flac", "ogg", "aac")},
    **{name: f"text/{name}" for name in ("csv", "html")},
    "mp3": "audio/mpeg",
    "pdf": "application/pdf",
    "txt": "text/plain",
    "md": "text/markdown",
}
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]{0,30}:")
_BASE64_URL = re.compile(r"data:([^,]{0,200});base64,(?=[\w+/])")
# Emitters write <replaced>, <not serializable> or __REDACTED__ where they leave the bytes out.
_PLACEHOLDERS = ("<", "[", "__REDACTED__")


def as_base64(value: Any) -> str | None:
    """Bytes in any of the forms that emitters write, as base64; None for anything else."""
    if isinstance(value, str):
        return value
    if type(value) is dict:
        # JSON.stringify writes a Buffer with a list, and a Uint8Array with its indexes as keys.
        members = present(value)
        octets = members.get("data") if members.get("type") == "Buffer" else None
        if octets is None and "0" in members:
            octets = list(members.values())
        try:
            value = bytes(octets) if type(octets) is list else None
        except TypeError, ValueError:
            return None
    return base64.b64encode(value).decode() if isinstance(value, bytes) else None


def convert(fields: Fields, modality: str | None = None) -> list[Part] | None:
    """The part for a media block; None if it has no URL, bytes or file id. Consumes `fields`."""
    is_plain_text = _unwrap(fields) == "text" or fields.get("source_type") == "text"
    fields.pop("source_type", None)
    mime_type = take(
        fields, str, "mime_type", "media_type", "mediaType", "mimeType", "contentType"
    ) or _format(fields, modality)
    modality = take(fields, str, "modality") or modality_of(mime_type) or modality
    part: Part
    if is_plain_text and (text := take(fields, str, "data", "text")) is not None:
        part = {"type": "text", "content": text}
    elif (url := take(fields, str, *_URL_KEYS)) is not None:
        part = from_url(url, modality, mime_type)
    elif (data := _take_data(fields)) is not None:
        part = from_url(data, modality, mime_type) if _SCHEME.match(data) else _blob(data, modality)
    elif (file_id := take(fields, str, "file_id", "fileId")) is not None:
        part = present({"type": "file", "file_id": file_id, "modality": modality})
    else:
        return None
    return [with_rest(with_rest(part, {"mime_type": mime_type}) if mime_type else part, fields)]


def from_url(url: str, modality: str | None, mime_type: str | None = None) -> Part:
    """A URL part, or a blob if the URL holds the bytes itself."""
    if inline := _BASE64_URL.match(url):
        part = _blob(url[inline.end() :], modality_of(inline[1]) or modality)
        return with_rest(part, {"mime_type": inline[1] or None})
    if modality is None and mime_type and mime_type.startswith(("application/pdf", "text/")):
        modality = "document"
    if modality in URL_TYPES:
        return {"type": URL_TYPES[modality], "url": url}
    return present({"type": "uri", "url": url, "modality": modality})


def _blob(data: str, modality: str | None) -> Part:
    part = {"type": "blob", "modality": modality or "document"}
    if not data.startswith(_PLACEHOLDERS):
        part["content"] = data
    return part


def _unwrap(fields: Fields) -> Any:
    """Lift the members of wrappers into `fields`. Returns what the innermost says its type is."""
    source_type = None
    for key in _WRAPPERS if dict in map(type, fields.values()) else ():
        if key in fields and type(fields[key]) is dict and as_base64(fields[key]) is None:
            members = present(fields.pop(key))
            source_type = members.pop("type", source_type)
            with_rest(fields, members)
    return source_type


def _take_data(fields: Fields) -> str | None:
    for key in VENDOR_DATA_KEYS:
        if key in fields and (data := as_base64(fields[key])) is not None:
            del fields[key]
            return data
    return None


def _format(fields: Fields, modality: str | None) -> str | None:
    """The MIME type for a `format` such as `png`. One that we cannot tell stays in `fields`."""
    name = fields.get("format")
    if not isinstance(name, str):
        return None
    if name in ("mp4", "webm", "mpeg") and modality in ("audio", "video"):
        mime_type = f"{modality}/{name}"
    elif "/" in name:
        mime_type = name
    elif name in _MIME_TYPE_OF_FORMAT:
        mime_type = _MIME_TYPE_OF_FORMAT[name]
    else:
        return None
    del fields["format"]
    return mime_type
