"""The `gamemcp` command."""

import gc
import sys


def main() -> None:
    # Collecting garbage while the MCP SDK builds its models costs a tenth of start-up. Serving turns it on again.
    if sys.argv[1:2] == ["serve"]:
        gc.disable()
    from gamemcp._cli import gamemcp

    gamemcp(prog_name="gamemcp")


if __name__ == "__main__":
    main()
