"""Lantern: find the gems in a dark maze. Play it in a terminal, or let an assistant play it over GABP."""

import argparse
import json
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

from cave import Cave, Direction

from gamemcp_gabp import GabpError, Server, image

KEYS: dict[str, Direction] = {"w": "north", "d": "east", "s": "south", "a": "west"}


def make_server(cave: Cave) -> Server:
    server = Server("Lantern", "1.0", channels=["cave/log"])

    @server.tool("player/look", tags=["read-only"])
    def look() -> dict[str, Any]:
        """See where the player is and what is beside them. On the map @ is the player, * a gem and O a pit."""
        where = {"position": cave.player, "around": cave.around(cave.player)}
        return {"state": cave.state, "gemsLeft": cave.gems_left, **where, "map": cave.rows()}

    @server.tool("player/move")
    def move(direction: Direction, steps: Annotated[int, "Cells to walk. A wall ends it early."] = 1) -> dict[str, Any]:
        """Walk in a straight line, picking up gems. Walking into a pit loses the game."""
        if cave.state != "playing":
            raise GabpError("This game is over. Call game/restart.", {"state": cave.state})
        if cave.around(cave.player)[direction] == "wall":
            raise GabpError(f"There is a wall to the {direction}.", {"around": cave.around(cave.player)})
        for _ in range(steps):
            found = cave.step(direction)
            if found == "gem":
                server.emit("cave/log", {"message": f"Found a gem. {cave.gems_left} to go."})
            elif found == "pit":
                server.ask_attention("The player fell into a pit. Acknowledge this, then restart the game.")
            if found == "wall" or cave.state != "playing":
                break
        return look()

    @server.tool("screen/capture", tags=["read-only"])
    def capture() -> dict[str, Any]:
        """Take a screenshot. The player is yellow, gems are cyan and pits are red."""
        return {"screenshot": image(cave.picture())}

    @server.tool("game/restart")
    def restart(seed: Annotated[int, "The same seed gives the same maze."] = 1) -> dict[str, Any]:
        """Begin a new game."""
        nonlocal cave
        cave = Cave(seed)
        return look()

    @server.resource("gabp://lantern/map")
    def known_map() -> str:
        """The maze, as far as the lantern has shown it."""
        return "\n".join(cave.rows())

    return server


def play_in_terminal(cave: Cave) -> None:
    while cave.state == "playing":
        print(*cave.rows(), sep="\n")
        try:
            keys = input(f"{cave.gems_left} gems (*) left; mind the pits (O). Type w, a, s, d and Enter: ")
        except (EOFError, KeyboardInterrupt):
            return
        for key in keys.lower():
            if key in KEYS and cave.state == "playing":
                cave.step(KEYS[key])
    print("You found every gem!" if cave.state == "won" else "You fell into a pit.")


def write_config(folder: Path) -> None:
    seed = {"description": "Which maze to play.", "type": "integer", "minimum": 0, "args": ["--seed", "${value}"]}
    entry = {
        "id": "lantern",
        "name": "Lantern",
        "description": "Find the gems in a dark maze.",
        "launchMode": "DirectPath",
        "target": sys.executable,
        "args": [str(Path(__file__).resolve())],
        "launchInputs": {"seed": seed},
    }
    path = folder.expanduser() / "config.json"
    if path.exists():
        sys.exit(f"{path} exists already. Choose an empty folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": "1.0", "games": {"lantern": entry}}, indent=2), encoding="utf-8")
    print(f"Wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="which maze to play")
    parser.add_argument("--write-config", type=Path, metavar="FOLDER", help="write a config.json that starts this game")
    options = parser.parse_args()
    if options.write_config:
        write_config(options.write_config)
        return
    cave = Cave(options.seed)
    server = make_server(cave)
    if server.start() is None:
        play_in_terminal(cave)
        return
    # games_stop sends SIGTERM, or on Windows Ctrl+C to a game that has no window. A real game would save here.
    for request in (signal.SIGTERM, signal.SIGINT):
        signal.signal(request, lambda *_: sys.exit(0))
    print("Lantern is waiting for calls.", flush=True)
    while True:
        # A game with a window would call pump() once a frame.
        server.pump(wait=0.1)


if __name__ == "__main__":
    main()
