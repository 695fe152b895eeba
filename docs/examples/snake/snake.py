"""Snake, one move at a time. Type w, a, s or d and Enter to play. Usage: python snake.py [PORT]"""

import json
import random
import socketserver
import sys
import threading

SIZE = 10
STEPS = {"up": (0, -1), "left": (-1, 0), "down": (0, 1), "right": (1, 0)}


class RuleError(Exception):
    pass


class Snake:
    def __init__(self):
        self.events = []
        self.restart()

    def restart(self):
        self.chance = random.Random(1)
        self.body, self.food, self.alive = [(2, 5), (1, 5)], (5, 5), True

    def move(self, direction):
        if not self.alive:
            raise RuleError("The snake is dead. Restart the game.")
        head = (self.body[0][0] + STEPS[direction][0], self.body[0][1] + STEPS[direction][1])
        if head not in self.free_cells():
            self.alive = False
            self.events.append({"event": "died", "text": f"The snake crashed at {head}"})
            return
        self.body.insert(0, head)
        if head == self.food:
            self.food = self.chance.choice(self.free_cells() or [head])
            self.events.append({"event": "ate", "text": f"The snake ate at {head}"})
        else:
            self.body.pop()

    def place_food(self, x, y):
        if (x, y) not in self.free_cells():
            raise RuleError(f"({x}, {y}) is off the board or under the snake. Choose a free cell.")
        self.food = (x, y)

    def free_cells(self):
        return [(x, y) for y in range(SIZE) for x in range(SIZE) if (x, y) not in self.body]

    def state(self):
        return {"size": SIZE, "body": self.body, "food": self.food, "score": len(self.body) - 2, "alive": self.alive}

    def picture(self):
        marks = {self.food: "*", **dict.fromkeys(self.body, "o"), self.body[0]: "@" if self.alive else "X"}
        return "\n".join(" ".join(marks.get((x, y), ".") for x in range(SIZE)) for y in range(SIZE))


game = Snake()
turn = threading.Lock()
METHODS = {"move": game.move, "restart": game.restart, "place_food": game.place_food}


def answer(method, params):
    try:
        if method not in ("hello", "look"):
            METHODS[method](**params)
    except RuleError as error:
        return {"error": {"code": "against_the_rules", "message": str(error), "causeClass": "state"}}
    return {"result": game.state()}


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        for request in map(json.loads, self.rfile):
            if "method" in request:
                with turn:
                    reply = {"id": request["id"], **answer(request["method"], request["params"])}
                    messages, game.events = [*game.events, reply], []
                self.wfile.write("".join(json.dumps(message) + "\n" for message in messages).encode())


if __name__ == "__main__":
    server = socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 47001), Connection)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"Listening on port {server.server_address[1]}\n{game.picture()}", flush=True)
    keys = dict(zip("wasd", STEPS, strict=True))
    for line in sys.stdin:
        with turn:
            if not game.alive:
                game.restart()
            elif line.strip() in keys:
                game.move(keys[line.strip()])
            print(game.picture(), flush=True)
