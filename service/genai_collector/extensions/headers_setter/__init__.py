"""`headers_setter`: sets an exporter's headers, from the config or from the request that brought the data."""

from typing import Literal

from ...component.factory import Factory
from ...config.security import AuthenticatorSettings, HeaderValue, check_header_names
from ...config.settings import Settings


class HeaderAction(Settings, frozen=True):
    key: str
    action: Literal["insert", "update", "upsert", "delete"] = "upsert"
    value: HeaderValue | None = None
    from_context: str | None = None
    default_value: HeaderValue | None = None

    def __post_init__(self) -> None:
        check_header_names({self.key: ""})
        if self.action != "delete" and (self.value is None) == (self.from_context is None):
            raise ValueError("set either value or from_context")


class SetterSettings(AuthenticatorSettings, frozen=True):
    headers: list[HeaderAction]
    # An authenticator that runs first.
    additional_auth: str | None = None

    def also_needs(self) -> list[str]:
        return [self.additional_auth] if self.additional_auth else []

    def check_use(self, section: str, component: str) -> None:
        super().check_use(section, component)
        if component == "headers_setter":
            raise ValueError("one headers_setter cannot call another")


FACTORY = Factory(SetterSettings, "authenticator:HeadersSetter")
