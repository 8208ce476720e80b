"""`health_check`: readiness, where the Go Collector has it."""

from ...component.factory import Factory
from ...config.addresses import ListenAddress
from ...config.settings import ComponentSettings, Listener


class HealthCheckSettings(ComponentSettings, frozen=True):
    endpoint: ListenAddress = "127.0.0.1:13133"
    path: str = "/"

    def listeners(self) -> dict[str, Listener]:
        return {"health checks": Listener(self.endpoint)}


FACTORY = Factory(HealthCheckSettings, "server:HealthCheck")
