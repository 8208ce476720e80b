"""Prints the demo's spans before and after, and the service's own counts."""

import re
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from .samples import SAMPLES
from .trip import Trip

_OLD_SPELLING = r'"reasoning"|"uri"|"modality":"image"|"(name|mime_type)":null'
_NEW_SPELLING = r'"thinking"|"image-url"|"url"'
_SHOWN_METRICS = re.compile(
    r"^(otelcol_(?:receiver_accepted|exporter_sent)_spans_total|genai_collector_rewrites_total)(\{.*\}) (\d+)\.0$",
    re.MULTILINE,
)


def show(trip: Trip) -> None:
    console = Console(highlight=False)
    for sample in SAMPLES:
        span = trip.arrived[sample.emitter]
        changed = {key: span.get(key) for key in span.keys if span.get(key) != sample.attributes.get(key)}
        table = Table(box=box.ROUNDED, expand=True, border_style="dim")
        table.add_column(f"Sent: {sample.emitter} ({sample.protocol})", ratio=1, overflow="fold")
        table.add_column("Received: new and changed attributes", ratio=1, overflow="fold")
        table.add_row(
            _attributes(sample.attributes, _OLD_SPELLING, "red"), _attributes(changed, _NEW_SPELLING, "green")
        )
        console.print(table)
    console.print("From /metrics", style="bold")
    for name, labels, value in _SHOWN_METRICS.findall(trip.metrics):
        if int(value):
            label = " ".join(re.findall(r'\b(?:transport|rule|exporter)="(.*?)"', labels))
            console.print(Text.assemble((f"{value:>4}  ", "bold"), name, (f"  {label}", "cyan")))
    console.print(
        "Next: genai-collector demo --ui, or genai-collector run --export http://YOUR-BACKEND:4318",
        style="dim",
    )


def _attributes(attributes: dict[str, Any], notable: str, colour: str) -> Text:
    lines = [Text.assemble((key, "cyan"), " ", str(value)) for key, value in attributes.items()]
    text = Text("\n").join(lines)
    text.highlight_regex(notable, f"bold {colour}")
    return text
