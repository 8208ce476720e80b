"""The `include` and `exclude` sections, which pick records without OTTL."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from ...config.settings import Ignored, Scalar, Settings
from ...otlp.record import Record
from ...ottl.datatypes import Pattern, attribute_text, equal
from ...ottl.paths import ENUMS

type Test = Callable[[Record], bool]


class WantedAttribute(Settings, frozen=True):
    key: str
    value: Scalar = None


class Library(Settings, frozen=True):
    name: str
    version: str | None = None


class Severity(Settings, frozen=True):
    min: str
    match_undefined: bool = False


class MatchProperties(Settings, frozen=True):
    """A record matches if it passes every list that is given. In a list of names, one is enough."""

    match_type: Literal["strict", "regexp"] = "strict"
    regexp: Annotated[Any, Ignored("matches are always cached")] = None
    services: list[str] = []
    span_names: list[str] = []
    span_kinds: list[str] = []
    metric_names: list[str] = []
    log_bodies: list[str] = []
    log_severity_texts: list[str] = []
    log_severity_number: Severity | None = None
    attributes: list[WantedAttribute] = []
    resources: list[WantedAttribute] = []
    libraries: list[Library] = []
    # What `filter` calls the same things for logs and metrics.
    bodies: list[str] = []
    severity_texts: list[str] = []
    severity_number: Severity | None = None
    record_attributes: list[WantedAttribute] = []
    resource_attributes: list[WantedAttribute] = []

    def __post_init__(self) -> None:
        if not self.tests():
            raise ValueError("name something to match, such as services or attributes")

    def tests(self) -> list[Test]:
        kinds = {number: name for name, number in ENUMS.items() if name.startswith("SPAN_KIND_")}
        texts: list[tuple[list[str], Callable[[Record], Any]]] = [
            (self.services, lambda record: record.resource.get("service.name")),
            (self.span_names + self.metric_names, lambda record: record.message.name),
            (self.span_kinds, lambda record: kinds.get(getattr(record.message, "kind", -1))),
            (self.log_bodies + self.bodies, lambda record: record.body),
            (
                self.log_severity_texts + self.severity_texts,
                lambda record: getattr(record.message, "severity_text", ""),
            ),
        ]
        tests = [_composed(self._any_of(wanted), read) for wanted, read in texts if wanted]
        tests += map(self._has, self.attributes + self.record_attributes)
        tests += (_composed(self._has(each), _resource) for each in self.resources + self.resource_attributes)
        if self.libraries:
            libraries = list(map(self._is_from, self.libraries))
            tests.append(lambda record: any(test(record) for test in libraries))
        if severity := self.log_severity_number or self.severity_number:
            tests.append(_is_as_severe(severity))
        return tests

    def _any_of(self, wanted: Sequence[str]) -> Callable[[Any], bool]:
        if self.match_type == "strict":
            return lambda value: attribute_text(value) in wanted
        patterns = list(map(Pattern, wanted))
        return lambda value: any(pattern.matches(attribute_text(value)) for pattern in patterns)

    def _has(self, wanted: WantedAttribute) -> Test:
        key, value = wanted.key, wanted.value
        if value is None:
            return lambda record: key in record
        if self.match_type == "strict":
            return lambda record: type(found := record.get(key)) is type(value) and equal(found, value)
        fits = self._any_of([attribute_text(value)])
        return lambda record: key in record and fits(record.get(key))

    def _is_from(self, library: Library) -> Test:
        name = self._any_of([library.name])
        version = None if library.version is None else self._any_of([library.version])
        return lambda record: (
            name(record.scope_name) and (not version or version(record.header.record.message.version))
        )


def _resource(record: Record) -> Record:
    return record.resource


def _composed(test: Callable[[Any], bool], read: Callable[[Record], Any]) -> Test:
    return lambda record: test(read(record))


def _is_as_severe(severity: Severity) -> Test:
    least = (
        int(severity.min)
        if severity.min.isdecimal()
        else ENUMS.get(f"SEVERITY_NUMBER_{severity.min.upper()}")
    )
    if least is None:
        raise ValueError("min: expected a severity, such as WARN or 13")

    def test(record: Record) -> bool:
        number = getattr(record.message, "severity_number", 0)
        return number >= least if number else severity.match_undefined

    return test


def selector(include: MatchProperties | None, exclude: MatchProperties | None) -> Test | None:
    """Whether a record is included and not excluded. None if all are."""
    if not include and not exclude:
        return None
    included, excluded = include.tests() if include else [], exclude.tests() if exclude else []
    return lambda record: (
        all(test(record) for test in included) and not (excluded and all(test(record) for test in excluded))
    )
