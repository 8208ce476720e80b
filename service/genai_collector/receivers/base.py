"""What a receiver is given, and what it owes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..component.host import Host
from ..component.interfaces import Component, Consumer
from ..config.addresses import Address
from ..otlp.signals import Signal
from .budget import Budget
from .intake import Intake


@dataclass(frozen=True, kw_only=True)
class ReceiverHost(Host):
    outputs: Mapping[Signal, Consumer]
    budget: Budget
    # By protocol, with a real port in place of port 0.
    addresses: Mapping[str, Address]
    # Other workers listen on the same addresses.
    shares_ports: bool
    # A processor keeps content from leaving, so data that it cannot be given must not be stored.
    fails_closed: bool

    def intakes(self, transport: str) -> dict[Signal, Intake]:
        return {
            signal: Intake(self.name, transport, signal, output, self.budget)
            for signal, output in self.outputs.items()
        }


class Receiver(Component):
    async def reconfigure(self, settings: Any, host: ReceiverHost) -> bool:
        """Take new settings and keep the connections. After False, it is replaced."""
        return False

    async def announce_shutdown(self) -> None:
        """Tell senders to go elsewhere, while data is still taken."""
