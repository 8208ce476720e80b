"""Writes `demo.svg` from the real output of `genai-collector demo`."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

WIDTH = 132

environment = os.environ | {"FORCE_COLOR": "1", "COLUMNS": str(WIDTH), "TERM": "xterm-256color"}
output = subprocess.check_output(
    [sys.executable, "-m", "genai_collector", "demo"], env=environment, text=True
)
console = Console(record=True, width=WIDTH, file=io.StringIO())
console.print(Text.from_ansi(output.rstrip()))
# The picture must not fetch a web font.
picture = re.sub(r"@font-face \{.*?\}", "", console.export_svg(title="genai-collector demo"), flags=re.DOTALL)
Path(__file__).with_name("demo.svg").write_text(picture)
