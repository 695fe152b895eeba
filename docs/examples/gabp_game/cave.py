"""The rules of Lantern. Nothing here knows about GABP."""

import random
import struct
import zlib
from typing import Literal

Direction = Literal["north", "east", "south", "west"]
Cell = tuple[int, int]

STEPS: dict[Direction, Cell] = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
WIDTH, HEIGHT = 13, 9
GEMS, PITS, LIGHT = 3, 2, 2
PIXELS_PER_CELL = 32
NAMES = {"#": "wall", ".": "floor", "*": "gem", "O": "pit"}
COLOURS = {
    " ": (12, 10, 20),
    "#": (96, 84, 110),
    ".": (44, 38, 56),
    "*": (80, 230, 220),
    "O": (190, 40, 50),
    "@": (255, 210, 90),
}


class Cave:
    """Find every gem in a dark maze, and keep out of the pits."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.player: Cell = (1, 1)
        self.fallen = False
        self._tiles = {(x, y): "#" for x in range(WIDTH) for y in range(HEIGHT)}
        self._seen: set[Cell] = set()
        dice = random.Random(seed)
        self._dig(self.player, dice)
        rooms = [(x, y) for x in range(1, WIDTH, 2) for y in range(1, HEIGHT, 2) if (x, y) != self.player]
        dice.shuffle(rooms)
        # Pits go only in dead ends, so that none cuts off a gem.
        pits = [room for room in rooms if list(self.around(room).values()).count("wall") == 3][:PITS]
        self._tiles |= dict.fromkeys(pits, "O")
        self._tiles |= dict.fromkeys([room for room in rooms if room not in pits][:GEMS], "*")
        self._shine()

    @property
    def gems_left(self) -> int:
        return list(self._tiles.values()).count("*")

    @property
    def state(self) -> Literal["playing", "won", "fallen"]:
        return "fallen" if self.fallen else "playing" if self.gems_left else "won"

    def around(self, cell: Cell) -> dict[Direction, str]:
        return {way: NAMES[self._tiles[cell[0] + dx, cell[1] + dy]] for way, (dx, dy) in STEPS.items()}

    def step(self, direction: Direction) -> str:
        """Walk one cell, unless a wall is there. Gives what was there."""
        found = self.around(self.player)[direction]
        if found != "wall":
            dx, dy = STEPS[direction]
            self.player = (self.player[0] + dx, self.player[1] + dy)
            self.fallen = found == "pit"
            if found == "gem":
                self._tiles[self.player] = "."
            self._shine()
        return found

    def rows(self) -> list[str]:
        """The map, as far as the lantern has shown it."""
        shown = {cell: self._tiles[cell] for cell in self._seen} | {self.player: "@"}
        return ["".join(shown.get((x, y), " ") for x in range(WIDTH)) for y in range(HEIGHT)]

    def picture(self) -> bytes:
        """The map as a PNG."""

        def chunk(kind: bytes, data: bytes) -> bytes:
            return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

        scale = PIXELS_PER_CELL
        lines = [b"\0" + b"".join(bytes(COLOURS[tile]) * scale for tile in row) for row in self.rows()]
        header = struct.pack(">IIBBBBB", WIDTH * scale, HEIGHT * scale, 8, 2, 0, 0, 0)
        pixels = zlib.compress(b"".join(line * scale for line in lines))
        return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")

    def _dig(self, room: Cell, dice: random.Random) -> None:
        self._tiles[room] = "."
        for dx, dy in sorted(STEPS.values(), key=lambda _: dice.random()):
            beyond = (room[0] + 2 * dx, room[1] + 2 * dy)
            if self._tiles.get(beyond) == "#":
                self._tiles[room[0] + dx, room[1] + dy] = "."
                self._dig(beyond, dice)

    def _shine(self) -> None:
        x, y = self.player
        self._seen |= {cell for cell in self._tiles if max(abs(cell[0] - x), abs(cell[1] - y)) <= LIGHT}
