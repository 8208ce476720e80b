"""Runs the programs that setup.sh installs."""

import json
import os
import subprocess
from pathlib import Path

from tests.interop.conversation import SENT

PEERS = Path(__file__).resolve().parents[2] / ".peers"

_SENDERS = {
    "javascript": ("node", PEERS / "js" / "send.mjs"),
    "go": (PEERS / "go-sender",),
    "java": ("java", "-cp", f"{PEERS}/java:{PEERS}/java/lib/*", "Send"),
}


def run(*command: str | Path, **settings: str) -> None:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
    result = subprocess.run(
        command, env=inherited | settings, capture_output=True, text=True, timeout=60, check=False
    )
    assert result.returncode == 0, result.stderr


def send_span(language: str, protocol: str, url: str) -> None:
    """Sends one span named `chat`, with `SENT` as its input messages and 412 input tokens."""
    run(*_SENDERS[language], protocol, url, json.dumps(SENT))
