"""The processors that command-line options ask for, in the order in which they have to run."""

from pathlib import Path
from typing import Any

from .errors import ConfigError
from .options import Options, only_given

_OF_NORMALIZE = ("spelling", "strip_nulls", "remove_originals", "split_tool_results", "strict_messages")


def processors_of(options: Options) -> dict[str, Any]:
    processors: dict[str, Any] = {
        "normalize": only_given(**{name: getattr(options, name) for name in _OF_NORMALIZE})
    }
    if options.resource:
        processors["resource"] = _resource(options.resource)
    if options.redact:
        processors["redact"] = {}
    if options.join_logs:
        processors["join_logs"] = {}
    if options.usage or options.usage_label:
        processors["usage"] = only_given(
            labels=list(options.usage_label), cost_attribute=options.cost_attribute
        )
    if options.only_genai or options.sample is not None:
        sampler = {"tail_sampling": {"policies": _policies(options.sample, options.only_genai)}}
        # Unless another must see every span, or see it before the disk does, nothing is spent on what is dropped.
        goes_first = processors.keys().isdisjoint({"redact", "join_logs", "usage"})
        processors = sampler | processors if goes_first else processors | sampler
    if options.offload:
        url = options.offload if "://" in options.offload else Path(options.offload).absolute().as_uri()
        processors["offload"] = only_given(url=url, public_url=options.offload_public_url)
    elif options.offload_public_url:
        raise ConfigError("--offload-public-url needs --offload")
    if options.max_attribute_bytes:
        processors["limit"] = {"max_attribute_bytes": options.max_attribute_bytes}
    if options.history == "new":
        processors["history"] = {}
    return processors


def _resource(assignments: tuple[str, ...]) -> dict[str, Any]:
    if not all(pair.find("=") > 0 for pair in assignments):
        raise ConfigError("--resource: expected KEY=VALUE")
    pairs = [pair.split("=", 1) for pair in assignments]
    return {"attributes": [{"action": "upsert", "key": key, "value": value} for key, value in pairs]}


def _policies(percent: float | None, only_genai: bool) -> list[dict[str, Any]]:
    genai = {"name": "genai", "type": "genai"}
    if percent is None:
        return [genai]
    policies: list[dict[str, Any]] = [
        {"name": "errors", "type": "status_code", "status_code": {"status_codes": ["ERROR"]}},
        {"name": "sample", "type": "probabilistic", "probabilistic": {"sampling_percentage": percent}},
    ]
    if only_genai:
        return [
            {"name": each["name"], "type": "and", "and": {"and_sub_policy": [genai, each]}}
            for each in policies
        ]
    return policies
