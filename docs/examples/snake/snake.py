"""Snake, one move at a time. Run it by hand and type w, a, s or d and Enter to play."""

import random
import sys

from game_bridge import GameBridge, Refusal

SIZE = 10
STEPS = {"up": (0, -1), "left": (-1, 0), "down": (0, 1), "right": (1, 0)}


class Snake:
    def __init__(self):
        methods = {"look": self.state, "move": self.move, "restart": self.restart, "place_food": self.place_food}
        self.bridge = GameBridge(methods)
        self.restart()

    def restart(self):
        self.chance = random.Random(1)
        self.body, self.food, self.alive = [(2, 5), (1, 5)], (5, 5), True
        return self.state()

    def move(self, direction):
        if not self.alive:
            raise Refusal("snake_dead", "The snake is dead. Restart the game.")
        head = (self.body[0][0] + STEPS[direction][0], self.body[0][1] + STEPS[direction][1])
        if head not in self.free_cells():
            self.alive = False
            self.bridge.emit("died", f"The snake crashed at {head}")
            return self.state()
        self.body.insert(0, head)
        if head == self.food:
            self.food = self.chance.choice(self.free_cells() or [head])
            self.bridge.emit("ate", f"The snake ate at {head}")
        else:
            self.body.pop()
        return self.state()

    def place_food(self, x, y):
        if (x, y) not in self.free_cells():
            raise Refusal("cell_taken", f"({x}, {y}) is off the board or under the snake. Choose a free cell.")
        self.food = (x, y)
        return self.state()

    def free_cells(self):
        return [(x, y) for y in range(SIZE) for x in range(SIZE) if (x, y) not in self.body]

    def state(self):
        return {"size": SIZE, "body": self.body, "food": self.food, "score": len(self.body) - 2, "alive": self.alive}

    def picture(self):
        marks = {self.food: "*", **dict.fromkeys(self.body, "o"), self.body[0]: "@" if self.alive else "X"}
        return "\n".join(" ".join(marks.get((x, y), ".") for x in range(SIZE)) for y in range(SIZE))


def play_by_hand(game):
    keys = dict(zip("wasd", STEPS, strict=True))
    print(game.picture())
    for line in sys.stdin:
        if not game.alive:
            game.restart()
        elif line.strip() in keys:
            game.move(keys[line.strip()])
        print(game.picture())


if __name__ == "__main__":
    game = Snake()
    while game.bridge.listening:
        game.bridge.poll(seconds=1)
    play_by_hand(game)
