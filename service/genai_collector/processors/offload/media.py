"""Takes the media out of one span or log record, and puts URLs in its place."""

import hashlib
import re
from contextlib import suppress
from typing import Any, NamedTuple

from ...genai import names, parts
from ...genai.rules.spelling import Spelling, modality_of
from ...genai.rules.verbatim import restore_payloads
from ...genai.vendors.fields import present
from ...otlp import values
from ...otlp.record import Record
from ...otlp.views_pb2 import Value
from ...util.jsontext import Unreadable
from . import encoded

_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF-": "application/pdf",
}
# A browser runs no script in these. Any other type is stored as plain bytes, since a sender chooses it.
_HARMLESS = re.compile(
    r"image/(?:png|jpeg|gif|webp|avif|bmp|tiff|heic)|(?:audio|video)/[a-z0-9.-]{1,40}|application/pdf"
)
_DEEPEST = 32


class Media(NamedTuple):
    data: bytes
    mime_type: str


class Extractor:
    """For one batch. `found` gains each object, by its name."""

    def __init__(self, base_url: str, min_bytes: int, spelling: Spelling) -> None:
        self.found: dict[str, Media] = {}
        self._base_url, self._min_bytes, self._spelling = base_url, min_bytes, spelling
        self._shortest = min_bytes * 4 // 3

    def extract(self, record: Record) -> None:
        holders = [record, *record.events]
        for holder in holders:
            for key in filter(holder.__contains__, names.MESSAGE_ATTRIBUTES):
                with suppress(Unreadable, RecursionError):
                    record.changed |= self._from_parts(holder.value(key))
        held = [attribute.value for holder in holders for attribute in holder.attributes]
        for value in (*held, *filter(None, [getattr(record.message, "body", None)])):
            record.changed |= self._from_value(value)

    def _from_parts(self, value: Value) -> bool:
        text = values.text_of(value)
        if values.length(value) < self._min_bytes or (text and not encoded.has_run(text, self._shortest)):
            return False
        parsed = values.read_json(value)
        # Copies, so that `parsed` still tells which text each payload was read from.
        entries = [self._entry(entry) for entry in parsed] if type(parsed) is list else parsed
        if entries == parsed:
            return False
        if text:
            restore_payloads(text, parsed, entries)
        values.write_json(value, entries)
        return True

    def _entry(self, entry: Any) -> Any:
        """A message or a part."""
        if type(entry) is not dict:
            return entry
        if type(entry.get("parts")) is list:
            return entry | {"parts": list(map(self._entry, entry["parts"]))}
        url = self._url_for(entry)
        return self._pointing_to(url, entry) if url else entry

    def _url_for(self, part: parts.Part) -> str | None:
        content = (
            part.get("content") if type(part.get("type")) is str and parts.holds_inline_media(part) else None
        )
        if type(content) is str and len(content) >= self._shortest:
            content = encoded.decode(content.encode(errors="replace"))
        return (
            self._add(content, parts.mime_type_of(part))
            if type(content) is bytes and len(content) >= self._min_bytes
            else None
        )

    def _pointing_to(self, url: str, inline: parts.Part) -> parts.Part:
        mime_type = parts.mime_type_of(inline)
        modality = inline.get("modality") or modality_of(mime_type) or "document"
        rest = {key: value for key, value in inline.items() if key not in ("content", "media_type")}
        part = present(rest | {"type": "uri", "modality": modality, "mime_type": mime_type, "uri": url})
        self._spelling.respell_media(part)
        return part

    def _from_value(self, value: Value, depth: int = 0) -> bool:
        """Replace data URLs, bytes that are plainly media, and other copies of what has been found."""
        kind = values.type_of(value)
        if values.length(value) < self._min_bytes or depth > _DEEPEST:
            return False
        if kind is str:
            text = self._from_text(original := value.string_value)
            if has_changed := text is not original:
                value.string_value = text
            return has_changed
        if kind is bytes and (url := self._url_if_media(value.bytes_value, None)):
            value.string_value = url.encode()
            return True
        if kind not in (list, dict):
            return False
        level: Any = values.entries(value) if kind is list else values.members(value)
        changes = [self._from_value(each if kind is list else each.value, depth + 1) for each in level.values]
        if any(changes):
            values.write(value, level)
        return any(changes)

    def _from_text(self, text: bytes) -> bytes:
        pieces: list[bytes] = []
        position = 0
        for run in encoded.runs(text, self._shortest):
            if run.start >= position and (url := self._url_if_media(run.data, run.mime_type)):
                pieces += (text[position : run.start], url.encode())
                position = run.end
        return b"".join([*pieces, text[position:]]) if pieces else text

    def _url_if_media(self, data: bytes, mime_type: str | None) -> str | None:
        is_media = mime_type is not None or _sniffed(data) or (self.found and _name_of(data) in self.found)
        return self._add(data, mime_type) if is_media and len(data) >= self._min_bytes else None

    def _add(self, data: bytes, claimed: object) -> str:
        name, mime_type = (
            _name_of(data),
            claimed.lower() if isinstance(claimed, str) and claimed else _sniffed(data),
        )
        self.found.setdefault(
            name, Media(data, mime_type if _HARMLESS.fullmatch(mime_type) else "application/octet-stream")
        )
        return f"{self._base_url}/{name}"


def _name_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _sniffed(data: bytes) -> str:
    if data.startswith(b"RIFF"):
        return {b"WEBP": "image/webp", b"WAVE": "audio/wav"}.get(data[8:12], "")
    return next((mime_type for start, mime_type in _SIGNATURES.items() if data.startswith(start)), "")
