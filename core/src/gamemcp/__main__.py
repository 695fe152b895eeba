"""The `gamemcp` command."""

import gc
import os
import sys


def main() -> None:
    # Collecting garbage while the MCP SDK builds its models costs a tenth of start-up. Serving turns it on again.
    if sys.argv[1:2] == ["serve"]:
        gc.disable()
    from gamemcp._cli import gamemcp

    arguments = sys.argv[1:]
    if sys.platform == "win32":
        # Its shells leave ~ to the program. click would also expand $NAME and wildcards, even in a quoted line of Lua.
        arguments = [os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word for word in arguments]  # noqa: PTH111
    gamemcp(arguments, prog_name="gamemcp", windows_expand_args=False)


if __name__ == "__main__":
    main()
