"""The `gamemcp` command."""

import gc
import os
import sys
import threading

EXIT_SECONDS = 30


def main() -> None:
    # Collecting garbage while the MCP SDK builds its models costs a tenth of start-up. Serving turns it on again.
    if sys.argv[1:2] == ["serve"]:
        gc.disable()
    from gamemcp._cli import gamemcp

    arguments = sys.argv[1:]
    if sys.platform == "win32":
        # Its shells leave ~ to the program. click would also expand $NAME and wildcards, even in a quoted line of Lua.
        arguments = [os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word for word in arguments]  # noqa: PTH111
    status = 1
    try:
        gamemcp(arguments, prog_name="gamemcp", windows_expand_args=False)
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        raise
    finally:
        _limit_wait_for_threads(status)


def _limit_wait_for_threads(status: int) -> None:
    """Python waits for its threads before it exits. That lets a save finish, but a stuck handler never does."""

    def leave() -> None:
        try:
            sys.stdout.flush()
        finally:
            os._exit(status)

    timer = threading.Timer(EXIT_SECONDS, leave)
    timer.daemon = True
    timer.start()


if __name__ == "__main__":
    main()
