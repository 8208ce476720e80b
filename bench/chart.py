"""Draws the peers table as an SVG chart."""

import argparse
import html
import json
import math
from pathlib import Path
from typing import Any

from bench.groups.peers import TITLE

_WIDTH, _PLOT_LEFT, _PLOT_RIGHT, _TOP, _ROW_HEIGHT, _BAR_HEIGHT = (860, 340, 810, 84, 32, 11)
_COLOURS = {"http": "#2563eb", "grpc": "#f59e0b"}
_NAMES = {"http": "HTTP", "grpc": "gRPC"}


def _text(x: float, y: float, content: str, size: int = 12, anchor: str = "start") -> str:
    position = f'x="{x:.1f}" y="{y:.1f}"'
    return f'<text {position} font-size="{size}" text-anchor="{anchor}">{html.escape(content)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


class _Axis:
    """Logarithmic, so that twice as fast and half as fast are equally far from 1x."""

    def __init__(self, ratios: list[float]) -> None:
        self._low = min(0, math.floor(math.log2(min(ratios))))
        self._high = max(1, math.ceil(math.log2(max(ratios))))
        self.ticks = [2.0**power for power in range(self._low, self._high + 1)]

    def x(self, ratio: float) -> float:
        share = (math.log2(ratio) - self._low) / (self._high - self._low)
        return _PLOT_LEFT + share * (_PLOT_RIGHT - _PLOT_LEFT)


def _bar(axis: _Axis, y: float, ratio: dict[str, float], colour: str) -> list[str]:
    left, right = sorted((axis.x(1), axis.x(ratio["median"])))
    low, high = axis.x(ratio["low"]), axis.x(ratio["high"])
    return [
        _box(left, y, right - left, _BAR_HEIGHT, colour),
        _box(low, y + _BAR_HEIGHT / 2 - 0.5, high - low, 1, "#111827"),
        _text(max(high, right) + 5, y + _BAR_HEIGHT - 1.5, f"{ratio['median']:.2f}x", size=10),
    ]


def draw(rows: list[dict[str, Any]], hardware: str) -> str:
    matches: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        out = "no compression" if row["Out"] == "none" else row["Out"]
        matches.setdefault(f"{row['Shape']} vs {row['Peer']} ({out})", []).append(row)
    axis = _Axis([row["Ratio"][end] for row in rows for end in ("low", "high")])
    bottom = _TOP + len(matches) * _ROW_HEIGHT
    height = bottom + 56

    shapes = [
        _box(0, 0, _WIDTH, height, "#ffffff"),
        _text(16, 28, "genai-collector: spans delivered per CPU-second, as a multiple of each peer's", 16),
        _text(
            16, 48, "Right of 1x is faster. Bars are medians; lines run from the lowest round to the highest."
        ),
        _text(16, height - 12, hardware, size=11),
    ]
    for index, (transport, colour) in enumerate(_COLOURS.items()):
        x = _PLOT_LEFT + index * 70
        shapes += [_box(x, 62, 11, 11, colour), _text(x + 16, 72, _NAMES[transport])]
    for tick in axis.ticks:
        shapes.append(_box(axis.x(tick) - 0.5, _TOP, 1, bottom - _TOP, "#6b7280" if tick == 1 else "#e5e7eb"))
        shapes.append(_text(axis.x(tick), bottom + 16, f"{tick:g}x", anchor="middle"))
    for index, (label, pair) in enumerate(matches.items()):
        y = _TOP + index * _ROW_HEIGHT + 4
        shapes.append(_text(_PLOT_LEFT - 12, y + 16, label, anchor="end"))
        for offset, row in enumerate(pair):
            shapes += _bar(axis, y + offset * (_BAR_HEIGHT + 1), row["Ratio"], _COLOURS[row["Over"]])
    frame = f'viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" font-family="sans-serif" fill="#111827"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="written by `python -m bench --json`")
    parser.add_argument("svg", type=Path)
    options = parser.parse_args()
    results = json.loads(options.results.read_text())
    tables = [table for table in results["tables"] if table["title"] == TITLE]
    rows = [row for table in tables for row in table["rows"] if "Ratio" in row]
    if not rows:
        parser.error(f"{options.results} has no figures from the peers group")
    options.svg.write_text(draw(rows, results["hardware"]))


if __name__ == "__main__":
    main()
