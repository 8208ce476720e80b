import pytest

from genai_collector.config.errors import ConfigError
from genai_collector.config.loading import load
from genai_collector.config.options import Options
from tests.support.collector import cli

BASE = """\
receivers:
  otlp:
    protocols:
      http: {endpoint: "127.0.0.1:4318"}
processors:
  normalize:
exporters:
  otlp_http:
    endpoint: https://backend.example
    headers: {key: hunter2}
service:
  pipelines:
    traces: {receivers: [otlp], processors: [normalize], exporters: [otlp_http]}
"""


@pytest.fixture
def edited(tmp_path):
    def write(old="", new=""):
        assert old in BASE
        (tmp_path / "config.yaml").write_text(BASE.replace(old, new, 1))
        return tmp_path / "config.yaml"

    return write


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("headers:", "header:", "exporters.otlp_http.header: unknown key; did you mean 'headers'"),
        (
            "normalize:",
            "normalize: {spelling: semcov}",
            "normalize.spelling: 'semcov' is not a valid value; did you mean 'semconv'",
        ),
        (
            "[otlp_http]",
            "[otlp_htp]",
            "traces.exporters: 'otlp_htp' is not defined under exporters; did you mean 'otlp_http'",
        ),
        ("traces:", "trace:", "did you mean 'traces'"),
        ("receivers: [otlp], ", "", "service.pipelines.traces.receivers: this key is required"),
        ("https://backend", "hunter2@backend", "otlp_http.endpoint: expected a URL"),
        (
            "backend.example\n    headers: {key",
            "u:hunter2@b.example\n    headers: {Authorization",
            "keep one",
        ),
        ("127.0.0.1:4318", "4318", "http.endpoint: expected HOST:PORT"),
        ("{key: hunter2}", "hunter2", "headers: expected a mapping"),
        ("{key: hunter2}", '{key: "hunter2\\nx"}', "headers.key: a header value cannot hold line breaks"),
        ("{key: hunter2}", "{key: hunter2", "line 11: invalid YAML"),
        ("{key: hunter2}", "{key: a, key: hunter2}", "'key' appears twice"),
        ("headers: {key: hunter2}", "timeout: soon", "timeout: expected a duration"),
        (
            "headers: {key: hunter2}",
            "auth: {authenticator: basic}",
            "'basic' is not defined under service.extensions",
        ),
        ("hunter2", "'${env:ABSENT_VARIABLE}'", "headers.key: the variable ABSENT_VARIABLE is not set"),
        ("hunter2", "'${vault:hunter2}'", "headers.key: expected ${env:NAME}"),
        ("service:", "service:\n  workers: 0", "service.workers: expected a value above zero"),
        (BASE, "", "service: this key is required"),
        (BASE, "[]", "the config: expected a mapping"),
    ],
)
def test_a_mistake_names_its_key_and_no_secret(edited, old, new, message):
    with pytest.raises(ConfigError) as error:
        load(Options(config=(edited(old, new),)))
    assert message in str(error.value)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("0123", "0123"),
        ("no", "no"),
        ("'${NUMBER}'", "007"),
        ("'a ${env:NUMBER} $NUMBER $${NUMBER}'", "a 007 $NUMBER ${NUMBER}"),
        ("'${env:ABSENT_VARIABLE:-b}'", "b"),
        ("'${env:EMPTY:-b}'", ""),
    ],
)
def test_text_stays_as_written(edited, monkeypatch, written, expected):
    monkeypatch.setenv("NUMBER", "007")
    monkeypatch.setenv("EMPTY", "")
    assert load(Options(config=(edited("hunter2", written),))).exporters["otlp_http"].headers == {
        "key": expected
    }


def test_a_whole_reference_takes_its_settings_type(edited, monkeypatch):
    monkeypatch.setenv("HEADERS", "{a: 1}")
    monkeypatch.setenv("TIMEOUT", "1m30s")
    path = edited("{key: hunter2}", "${env:HEADERS}\n    timeout: ${env:TIMEOUT}")
    exporter = load(Options(config=(path,))).exporters["otlp_http"]
    assert (exporter.headers, exporter.timeout) == ({"a": "1"}, 90)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(edited, encoding):
    path = edited()
    clean = load(Options(config=(path,)))
    path.write_bytes(("\r\n" + BASE.replace("\n", " \r\n\r\n")).encode(encoding))
    assert load(Options(config=(path,))) == clean


def test_options_override_the_file_and_variables_only_fill_it(edited):
    options = Options(config=(edited(),), http="0.0.0.0:1", grpc="0.0.0.0:2", admin="0.0.0.0:3")
    overridden, filled = load(options), load(options, from_variables=["http", "grpc", "admin"])
    assert overridden.receivers["otlp"].protocols.http.endpoint == "0.0.0.0:1"
    assert (filled.receivers["otlp"].protocols.http.endpoint, filled.admin.port) == ("127.0.0.1:4318", 3)
    assert overridden.receivers["otlp"].protocols.grpc is None
    with pytest.raises(ConfigError, match="--redact cannot go with --config"):
        load(Options(config=(edited(),), redact=True))


def test_a_variable_does_not_move_the_queue_that_a_file_placed(edited):
    storage = "extensions: {file_storage: {directory: /queue}}\nservice:\n  extensions: [file_storage]"
    options = Options(config=(edited("service:", storage),), data_dir="/elsewhere")
    assert [str(load(options, names).data_dir) for names in (["data_dir"], [])] == ["/queue", "/elsewhere"]


def test_a_mistake_in_an_option_names_the_option():
    with pytest.raises(ConfigError, match=r"^--export or OTEL_EXPORTER_OTLP_ENDPOINT: expected a URL"):
        load(Options(export="backend:4318"))


def test_credentials_for_one_endpoint_do_not_go_to_another(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "key=a")
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_ENDPOINT", raising=False)
    options = Options(export="https://mine.example/v1/traces")
    exporter = load(options).exporters["otlp_http"]
    assert (exporter.headers, exporter.url("logs")) == ({"key": "a"}, "https://mine.example/v1/logs")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "https://other.example")
    assert load(options).exporters["otlp_http"].headers == {}


def test_validate(edited):
    unset = cli(
        "validate", "--config", edited("https://backend.example", "${env:ABSENT}\n    timeout: ${env:ABSENT}")
    )
    assert (
        unset.returncode,
        "warning: exporters.otlp_http.endpoint" in unset.stderr,
        "is valid" in unset.stdout,
    ) == (0, True, True)
    wrong = cli("validate", "--config", edited("headers", "heders"))
    assert (wrong.returncode, wrong.stderr.startswith("Error: exporters.otlp_http.heders")) == (1, True)
    assert "cannot read absent.yaml" in cli("validate", "--config", "absent.yaml").stderr
