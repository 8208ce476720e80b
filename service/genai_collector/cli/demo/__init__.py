"""`demo`."""

import click

from .. import options


@click.command()
@click.option(
    "--ui", "in_browser", is_flag=True, help="Look at them, and at a sample agent, in the browser view."
)
@options.page_options
def demo(in_browser: bool, listen: str | None, no_browser: bool) -> None:
    """Send sample spans through a real service, and show them before and after."""
    from .show import show
    from .trip import open_page, round_trip

    if in_browser:
        open_page(listen, opens_browser=not no_browser)
    else:
        show(round_trip())
