"""Shows what the processors changed in a batch, as unified diffs of each item."""

import difflib
from collections.abc import Iterator

from ...otlp.batch import Batch
from ..changes import changes

# Lining up longer values takes quadratic time, so they are compared as one block.
_MAX_LINED_UP = 3000


def diff_lines(place: str, batch: Batch) -> Iterator[str]:
    for after in (record for scope in batch.scopes for _, record in sorted(scope.opened.items())):
        if after.dropped or after.has_changes:
            before = after.as_arrived()
            title = " ".join(
                filter(None, [place, before.message.name, getattr(before.message, "span_id", b"").hex()])
            )
            for change in changes(before, after):
                yield from _compare(f"{title}: {change.field}", change.before, change.after)
    if any(header.has_changes for header in batch.headers()):
        yield f"--- {place}: resource or scope attributes change"


def _compare(title: str, old: list[str], new: list[str]) -> Iterator[str]:
    yield f"--- {title}"
    yield f"+++ {title}"
    if len(old) + len(new) > _MAX_LINED_UP:
        yield f"@@ -1,{len(old)} +1,{len(new)} @@"
        yield from (f"-{line}" for line in old)
        yield from (f"+{line}" for line in new)
    else:
        yield from list(difflib.unified_diff(old, new, lineterm=""))[2:]
