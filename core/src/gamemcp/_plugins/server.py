"""The whole server, for a plugin that works across games."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from gamemcp._base.long_results import LongResults
from gamemcp._jobs.jobs import Jobs
from gamemcp._plugins.games import Games
from gamemcp._plugins.served_tools import ServedTools


@dataclass(frozen=True)
class Server:
    """What a hook gets as `server`. The `games_*` and `job_*` tools are written on nothing else.

    Attributes:
        problems: Gives everything that is wrong with the server itself, each with a `subject` and a `problem`.
        instructions: Gives a plugin's `gamemcp_instructions`, whole.
    """

    games: Games
    tools: ServedTools
    jobs: Jobs
    long_results: LongResults
    problems: Callable[[], list[dict[str, str]]]
    instructions: Callable[[str], Awaitable[str]]
