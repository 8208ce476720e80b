from genai_collector import __version__
from tests.support.collector import cli


def test_the_demo_shows_each_dialect_rewritten_and_counted():
    result = cli("demo", env={"COLUMNS": "400", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1"})
    assert result.returncode == 0, result.stderr
    for shown in (
        '"type":"thinking"',
        '"type":"tool_call"',
        '"content":"Shade."',
        "3  otelcol_exporter_sent_spans_total",
    ):
        assert shown in result.stdout


def test_version():
    assert cli("--version").stdout == f"genai-collector {__version__}\n"
