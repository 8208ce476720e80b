"""The programs that setup.sh installs, and the files that they check."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"
_TOOLS = ROOT / ".peers" / "deploy"
KUSTOMIZE = _TOOLS / "conda/bin/kustomize"
COMPOSE = _TOOLS / "conda/bin/docker-compose"
PROMETHEUS = _TOOLS / "prometheus/usr/bin/prometheus"
PROMTOOL = _TOOLS / "prometheus/usr/bin/promtool"


def run(*command, **settings):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
