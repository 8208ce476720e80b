"""Only what came with the request is stored, so a change to the config applies to waiting data too."""

from ...component.authentication import Authenticator, Outgoing, PassedHeaders
from ...component.errors import PermanentError
from ...component.host import Host
from ...otlp.batch import Metadata
from . import SetterSettings


class HeadersSetter(Authenticator):
    def __init__(self, settings: SetterSettings, host: Host) -> None:
        self._settings, self._extensions = settings, host.extensions
        self._sources = sorted({each.from_context.lower() for each in settings.headers if each.from_context})

    @property
    def _additional(self) -> Authenticator | None:
        return self._extensions.get(self._settings.additional_auth or "")

    def headers_to_pass(self, metadata: Metadata) -> PassedHeaders:
        passed = {name: value for name in self._sources if (value := ",".join(metadata.get(name, ())))}
        for name, value in passed.items():
            if not (value.isascii() and value.isprintable()):
                raise PermanentError(
                    f"the header {name} cannot be passed on, since it is not printable ASCII"
                )
        return passed

    async def authorize(self, request: Outgoing) -> None:
        if self._additional:
            await self._additional.authorize(request)
        for each in self._settings.headers:
            key = each.key.lower()
            value = (
                request.passed.get(each.from_context.lower(), each.default_value)
                if each.from_context
                else each.value
            )
            if each.action == "delete":
                request.headers.pop(key, None)
            elif value is not None and (
                each.action == "upsert" or (key in request.headers) == (each.action == "update")
            ):
                request.headers[key] = value.strip()

    def on_refused(self) -> None:
        if self._additional:
            self._additional.on_refused()
