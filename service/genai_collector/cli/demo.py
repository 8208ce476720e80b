"""`demo`."""

import click


@click.command()
def demo() -> None:
    """Send sample spans through a real service, and show them before and after."""
    from ..demo.show import show
    from ..demo.trip import round_trip

    show(round_trip())
