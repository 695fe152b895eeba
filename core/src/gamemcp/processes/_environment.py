"""What a child may inherit."""

import os
from collections.abc import Mapping

_OUR_PREFIX = "GAMEMCP_"


def child_environment(env: Mapping[str, str] | None = None) -> dict[str, str]:
    """The environment for a child: `env`, by default ours, less the server's GAMEMCP_* keys and settings.

    A GAMEMCP_* variable to which `env` gives a value of its own stays.
    """
    return {
        name: value
        for name, value in (os.environ if env is None else env).items()
        if not (name.upper().startswith(_OUR_PREFIX) and os.environ.get(name) == value)
    }
