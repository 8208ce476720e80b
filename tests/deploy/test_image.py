"""The Dockerfile's own steps, entry point and health check, run in a folder with no container engine."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.deploy.tools import ROOT, run
from tests.support import otlp
from tests.support.net import eventually, free_port

PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()


def instructions(root):
    """The arguments of each kind of instruction, with the image's paths moved under `root`."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    found = {}
    for line in text.replace("/opt/", f"{root}/opt/").replace("/var/", f"{root}/var/").splitlines():
        name, _, arguments = line.partition(" ")
        found.setdefault(name, []).append(arguments)
    return found


def python_for(identity):
    """The image's Python where this user can run it, which is not so in root's home folder."""
    name = f"python{PYTHON_VERSION}"
    for python in filter(None, (shutil.which(name, path=folder) for folder in os.get_exec_path())):
        with suppress(OSError):
            if subprocess.run([python, "-V"], cwd="/", check=False, **identity).returncode == 0:
                return python
    pytest.fail(f"the image's user can run no {name} on the PATH")


@pytest.fixture
def root():
    # Not `tmp_path`, which only its owner can enter.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def build(image, root, python):
    source = root / "src"
    source.mkdir()
    allowed = (ROOT / ".dockerignore").read_text().split()
    for name in (name for copy in image["COPY"] if "--from" not in copy for name in copy.split()[:-1]):
        assert f"!{name}" in allowed
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    install, make_folder = image["RUN"]
    install = install.replace("python -m venv", f"{python} -m venv")
    run("sh", "-c", install.replace("python -m pip", f"{sys.executable} -m pip"), cwd=source, umask=0o022)
    shutil.rmtree(source)
    if os.geteuid():
        make_folder = make_folder.replace("-o 10001 -g 10001", "")
    run("sh", "-c", make_folder, umask=0o022)


@pytest.mark.timeout(600)
def test_the_image_serves_as_its_own_user_and_keeps_its_queue(root, backend):
    image = instructions(root)
    assert all(base.startswith(f"python:{PYTHON_VERSION}.") for base in image["FROM"])
    user, group = map(int, image["USER"][0].split(":"))
    assert user
    identity = {} if os.geteuid() else {"user": user, "group": group, "extra_groups": []}
    build(image, root, python_for(identity))
    variables = dict(pair.replace("$PATH", os.defpath).split("=") for pair in image["ENV"][0].split())
    variables = {
        name: f"127.0.0.1:{free_port()}" if value.startswith("0.0.0.0:") else value
        for name, value in variables.items()
    }
    variables |= {"HOME": "/", "GENAI_COLLECTOR_EXPORT": backend.http_url, "GENAI_COLLECTOR_USAGE": "true"}
    container = {"env": variables, "cwd": "/", **identity}
    command = json.loads(image["ENTRYPOINT"][0]) + json.loads(image["CMD"][0])
    check = json.loads(image["HEALTHCHECK"][0].partition(" CMD ")[2])

    def is_healthy():
        return subprocess.run(check, capture_output=True, check=False, **container).returncode == 0

    assert not is_healthy()
    backend.answer_with(503)
    with subprocess.Popen(command, **container) as first:
        try:
            eventually(is_healthy)
            assert otlp.post(f"http://{variables['GENAI_COLLECTOR_HTTP']}", otlp.numbered([0])).status == 200
        finally:
            first.kill()
    assert list(Path(image["VOLUME"][0]).glob("queue/*/traces/*"))
    backend.answer_with(200)
    with subprocess.Popen(command, **container) as second:
        try:
            eventually(is_healthy)
            assert backend.wait_for(1)[0].name == "0"
            second.terminate()
            assert second.wait(60) == 0
        finally:
            second.kill()
    run("python", "-c", "import confluent_kafka, genai_prices", **container)
