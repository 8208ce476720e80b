"""`basicauth`: user names and passwords that a receiver requires, or that an exporter sends."""

from ...component.factory import Factory
from ...config.security import AuthenticatorSettings
from ...config.settings import Settings


class Htpasswd(Settings, frozen=True):
    file: str | None = None
    inline: str = ""


class ClientAuth(Settings, frozen=True):
    username: str = ""
    password: str = ""
    # These come first, and are read again when they change.
    username_file: str | None = None
    password_file: str | None = None

    def __post_init__(self) -> None:
        if ":" in self.username and "${" not in self.username:
            raise ValueError("a username cannot hold a colon")


class BasicAuthSettings(AuthenticatorSettings, frozen=True):
    htpasswd: Htpasswd | None = None
    client_auth: ClientAuth | None = None

    def __post_init__(self) -> None:
        if (self.htpasswd is None) == (self.client_auth is None):
            raise ValueError("set either htpasswd, for a receiver, or client_auth, for an exporter")

    def check_use(self, section: str, component: str) -> None:
        needed = "htpasswd" if section == "receivers" else "client_auth"
        if getattr(self, needed) is None:
            raise ValueError(f"it has no {needed}")


FACTORY = Factory(BasicAuthSettings, "authenticator:BasicAuth")
