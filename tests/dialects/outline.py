"""What `normalize` adds to or changes in a capture, short enough to read.

`python -m tests.dialects.outline` writes the expected outputs anew. Read the difference before you commit it.
"""

import json
import re
from zlib import crc32

from tests.dialects.harness import MANIFEST, TRUTH, normalize, parsed, requests_of
from tests.support.otlp import CAPTURES, items_of

EXPECTED = CAPTURES.parent / "expected"
_LONG_FACTS = sorted(
    ((fact, name) for name, fact in TRUTH["facts"].items() if len(fact) > 18), key=lambda pair: -len(pair[0])
)


def _short(value):
    """Facts stand as their names, and long texts and schemas as their start and a checksum."""
    if isinstance(value, list):
        return f"[{', '.join(map(_short, value))}]"
    if isinstance(value, dict):
        fields = (
            f"{key}: {_short(json.dumps(each) if key == 'parameters' else each)}"
            for key, each in value.items()
        )
        return f"{{{', '.join(fields)}}}"
    if not isinstance(value, str):
        return repr(value)
    text = value
    for fact, name in _LONG_FACTS:
        text = text.replace(fact, f"<{name}>")
    if len(text) > 40:
        return f"{text[:24]!a}#{crc32(value.encode(errors='replace')):08x}"
    return text if re.fullmatch(r"[\w<>./:-]+", text) else ascii(text)


def outline(capture):
    lines = []
    for signal, data in requests_of(capture):
        for before, after in zip(
            items_of(signal, data), items_of(signal, normalize(signal, data)), strict=True
        ):
            old = parsed(before)
            if changed := {key: value for key, value in parsed(after).items() if old.get(key) != value}:
                lines.append(after.name if signal == "traces" else f"log {after.event_name}".strip())
                lines += [f"  {key} = {_short(value)}" for key, value in sorted(changed.items())]
    return "".join(f"{line}\n" for line in lines)


if __name__ == "__main__":
    EXPECTED.mkdir(exist_ok=True)
    for name in MANIFEST:
        (EXPECTED / f"{name}.txt").write_text(outline(name), encoding="utf-8")
