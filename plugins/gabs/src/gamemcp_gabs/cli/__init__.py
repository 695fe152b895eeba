"""`gamemcp games`."""

import rich_click as click

from gamemcp_gabs.cli import editing, inspecting, running
from gamemcp_gabs.cli.shared import global_options


@click.group(
    commands=[
        *(inspecting.list_games, editing.add, editing.remove, inspecting.show),
        *(running.start, running.stop, running.kill, running.attach),
        *(inspecting.status, inspecting.doctor, editing.repair),
    ]
)
@global_options
def games() -> None:
    """Set up, start and stop the games in GABS's config file."""
