"""The programs that genai-collector is measured against. build.sh installs them."""

from pathlib import Path

INSTALLED = Path(__file__).resolve().parents[2] / ".peers"
COLLECTOR = INSTALLED / "otelcol"
ROTEL = INSTALLED / "rotel-agent"
HOW_TO_INSTALL = "Run `make peers` to build the Go Collector and install Rotel."
