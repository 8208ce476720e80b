"""The package, installed with no extras outside the checkout, does its main job."""

import json
import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest

from tests.support import otlp
from tests.support.collector import environment
from tests.support.net import eventually
from tests.support.page import serving_page

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(source, folder):
    """Built from the source archive, so that both are checked."""
    run(sys.executable, "-m", "build", "--outdir", folder / "dist", source, cwd=folder)
    (built,) = folder.glob("dist/*.whl")
    return built


def git_url(source, folder):
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", *settings, "commit", "--quiet", "--message", "Snapshot", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def command(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    source = folder / "source"
    # What a commit of the work tree would hold, so that a file that git ignores is missed here too.
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    run(*pip, "install", "--constraint", ROOT / "constraints.txt", request.param(source, folder), cwd=folder)
    shutil.rmtree(source)
    return folder / "venv/bin/genai-collector"


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


pytestmark = pytest.mark.timeout(600)


def test_run_rewrites_a_span(command, start_collector, backend):
    collector = start_collector("--export", backend.http_url, "--redact", "--usage", command=[command])
    request = otlp.traces(otlp.span(attributes={otlp.MESSAGES: otlp.BEFORE}))
    collector.send(request)
    assert otlp.call(collector.grpc_url, request).exception() is None
    for span in backend.wait_for(2):
        assert json.loads(otlp.attributes_of(span)[otlp.MESSAGES]) == otlp.AFTER
    assert collector.stop() == 0


def test_demo(command, tmp_path):
    assert "reasoning_to_thinking" in run(command, "demo", cwd=tmp_path)


def test_both_views_draw_a_trace(command, tmp_path):
    assert "Fronds, no flowers." in run(command, "show", ROOT / "docs/span.json", cwd=tmp_path)
    with serving_page("ui", ROOT / "docs/span.json", command=[command]) as url:
        eventually(lambda: b"garden" in otlp.fetch(url).body)
        assert [otlp.fetch(url + name).status for name in ("page.css", "page.js", "icon.svg")] == [200] * 3


def test_kafka_says_which_extra_it_needs(command, tmp_path):
    options = ["--config", ROOT / "deploy/kafka/producer.yaml", "--data-dir", tmp_path / "data"]
    options += [f"--{name}=127.0.0.1:0" for name in ("grpc", "http", "admin")]
    result = subprocess.run(
        [command, "run", *options], capture_output=True, text=True, timeout=60, check=False
    )
    assert result.returncode
    assert "the `kafka` extra" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_lowest_version_that_we_allow_of_each_library_is_the_one_that_we_test():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name != "all"]
    pinned = (ROOT / "constraints.txt").read_text().lower().replace("_", "-").splitlines()
    for requirement in chain(project["dependencies"], *extras):
        assert requirement.lower().partition(",")[0].replace(">=", "==") in pinned
