import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml

from genai_collector.cli import main
from tests.docs.reference import metric_rows, setting_keys
from tests.support.collector import cli, environment
from tests.support.net import eventually

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "service/genai_collector"
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
TEXT = {name: path.read_text() for name, path in PAGES.items()}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", TEXT[page], re.MULTILINE | re.DOTALL)


def quoted_words(text):
    return {word for quoted in re.findall(r"`([^`\n]+)`", text) for word in re.findall(r"[\w-]+", quoted)}


def test_the_metric_reference_equals_the_code():
    documented = [line for line in TEXT["metrics.md"].splitlines() if line.startswith("| `")]
    assert sorted(documented) == sorted(metric_rows())


def test_the_config_reference_equals_the_code():
    pages = [
        "configuration",
        "normalization",
        "processors",
        "sampling",
        "volume",
        "collector-components",
        "kafka",
    ]
    assert setting_keys() - quoted_words("".join(TEXT[f"{page}.md"] for page in pages)) == set()
    tables = re.findall(r"^\| Key \|.*\n((?:\|.*\n)+)", TEXT["configuration.md"], re.MULTILINE)
    listed = quoted_words("".join(row.split("|")[1] for table in tables for row in table.splitlines()))
    assert len(listed) > 50
    assert listed - setting_keys() == set()


def test_the_option_reference_equals_the_code():
    options = {name for parameter in main.commands["run"].params for name in parameter.opts}
    assert set(re.findall(r"^\| `(--[\w-]+)` \|", TEXT["configuration.md"], re.MULTILINE)) == options


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", TEXT[page])
    ):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_commands_in_the_docs_have_real_options():
    lines = [
        line
        for text in TEXT.values()
        for line in re.findall(r"(?:^|`)genai-collector ([a-z][^`\n\\|]*)", text, re.MULTILINE)
    ]
    commands = [shlex.split(line, comments=True) for line in lines if line.split()[0] in main.commands]
    assert len(commands) > 8
    for words in commands:
        command = main
        while isinstance(command, click.Group) and words:
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}


@pytest.mark.parametrize("example", [block for page in PAGES for block in blocks(page, "yaml")])
def test_config_examples_are_valid(example, tmp_path):
    shown = yaml.safe_load(example)
    config = {"receivers": {"otlp": None}, "exporters": {"debug": None}} | shown
    stages = {section: list(config.get(section, ())) for section in ("receivers", "processors", "exporters")}
    config.setdefault("service", {"pipelines": {"traces": stages}})
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    result = cli("validate", "--config", tmp_path / "config.yaml")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("example", [block for page in PAGES for block in blocks(page, "python")])
def test_python_examples_run(example):
    subprocess.run([sys.executable, "-c", example], check=True)


def shell(script):
    path = f"{Path(sys.executable).parent}:{environment()['PATH']}"
    return subprocess.run(
        ["bash", "-ec", script], capture_output=True, check=True, env=environment({"PATH": path}), cwd=ROOT
    ).stdout


def test_the_normalize_example():
    (script,) = (block for block in blocks("commands.md", "sh") if "normalize" in block)
    assert shell(script).decode() == blocks("commands.md", "json")[0]


def test_the_readme_gets_a_span_through(start_collector):
    collector = start_collector()
    (script,) = (block for block in blocks("README.md", "sh") if "curl" in block)
    shell(script.replace("http://127.0.0.1:4318", collector.http_url).replace("curl", "curl --fail"))
    before, after = blocks("README.md", "json")
    for text, shown in [
        ((ROOT / "docs/span.json").read_text(), before),
        (eventually((collector.data_dir / "telemetry.jsonl").read_text), after),
    ]:
        (span,) = json.loads(text)["resourceSpans"][0]["scopeSpans"][0]["spans"]
        assert json.loads(span["attributes"][0]["value"]["stringValue"]) == json.loads(shown)


@pytest.mark.parametrize("page", ["architecture.md", "contributing.md"])
def test_the_pages_for_contributors_name_real_files(page):
    named = re.findall(r"`([\w/]+(?:\.py|/))`", TEXT[page])
    assert len(named) > 5
    assert [name for name in named if not (SOURCE / name).exists() and not (ROOT / name).exists()] == []
