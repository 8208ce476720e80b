"""What a receiver owes."""


class Receiver:
    async def start(self, shared: bool) -> None:
        """With `shared`, other workers listen on the same address."""
        raise NotImplementedError

    async def announce_shutdown(self) -> None:
        """Tell senders to go elsewhere, while data is still taken."""

    async def stop(self) -> None:
        """Safe before `start`."""
        raise NotImplementedError
