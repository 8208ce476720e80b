"""`demo`."""

import click


@click.command()
def demo() -> None:
    """Send sample spans through a real service, and show them before and after."""
    from .show import show
    from .trip import round_trip

    show(round_trip())
