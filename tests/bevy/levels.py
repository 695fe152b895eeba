"""Seeded platform levels, as tool calls, each of which can also be broken in one known place."""

import random

OBSTACLES = ("gap", "ledge", "key", "lever", "ferry", "lift", "bridge", "lava", "portal", "coins")
PLAYER = {"jump_force": 6, "walk_speed": 4, "run_speed": 6, "position": [0, 1, 0]}
"""It rises 1.8 m, and clears a gap of about 8 m."""


class Level:
    """A row of platforms towards -Z. `broken` is the index of the obstacle to spoil, and `culprit` what to blame."""

    def __init__(self, seed, obstacles=None, broken=None):
        self.chance = random.Random(seed)
        self.shapes, self.calls, self.culprit = [], [], None
        self.x, self.y, self.edge, self.count = 0.0, 0.0, 2.0, 0
        self.platform(0, size=4)
        if obstacles is None:
            obstacles = self.chance.sample(OBSTACLES, 4)
            # So that the seeds from 0 to 19 break each kind twice.
            obstacles[seed % 4] = OBSTACLES[seed % len(OBSTACLES)]
            broken = seed % 4 if broken else None
        for index, kind in enumerate(obstacles):
            culprit = getattr(self, kind)(f"{kind} {index}", index == broken)
            self.culprit = culprit if index == broken else self.culprit
        self.platform(3)
        self.box("flag", [self.x, self.y + 1, self.edge + 1.5], (0.3, 2, 0.3))
        self.trigger("flag", "collision", "win")

    def as_calls(self):
        return [("gen_spawn_batch", {"entities": self.shapes}), ("gen_spawn_player", PLAYER), *self.calls]

    def box(self, name, position, size):
        dimensions = dict(zip("xyz", size, strict=True))
        self.shapes.append({"name": name, "shape": "Cuboid", "position": position, "dimensions": dimensions})
        return name

    def call(self, tool, **arguments):
        self.calls.append((tool, arguments))

    def trigger(self, name, trigger_type, action, **more):
        self.call("gen_add_trigger", entity_id=name, trigger_type=trigger_type, action=action, **more)

    def platform(self, gap, rise=0.0, size=None, wanders=True):
        size = size or self.chance.uniform(3, 4.5)
        self.x += self.chance.uniform(-1.5, 1.5) if gap and wanders else 0
        self.y += rise
        self.edge -= gap + size
        self.count += 1
        return self.box(f"platform {self.count}", [self.x, self.y - 0.25, self.edge + size / 2], (size, 0.5, size))

    def aside(self, name, far=False, high=False):
        """A platform off the row with something on it. Returns where that stands, and the platform's name."""
        x = self.x + self.chance.choice((-1, 1)) * (22 if far else self.chance.uniform(6, 7.5))
        y, z = self.y + (9 if high else self.chance.uniform(-0.5, 0.8)), self.edge + 2
        return [x, y + 0.6, z], self.box(f"{name} perch", [x, y - 0.25, z], (3, 0.5, 3))

    def gate(self, name, **door):
        """A yard that is cut in two by a wall too high and too wide to get round."""
        self.platform(3, size=9)
        z = self.edge + 4.5
        for side in (-1, 1):
            self.box(f"{name} wall {side}", [self.x + side * 16, self.y + 2, z], (30, 14, 0.4))
        self.box(f"{name} lintel", [self.x, self.y + 6, z], (2, 6, 0.4))
        self.call("gen_add_door", entity_id=self.box(f"{name} door", [self.x, self.y + 1.5, z], (2, 3, 0.2)), **door)
        return f"{name} door"

    def gap(self, name, broken):
        metres = self.chance.uniform(3, 7)
        return self.platform(metres + 11 * broken, self.chance.uniform(-2, 0.3))

    def ledge(self, name, broken):
        return self.platform(self.chance.uniform(0, 2), self.chance.uniform(1, 1.6) + 3.5 * broken)

    def key(self, name, broken):
        place, _ = self.aside(name)
        self.gate(name, requires_key=name)
        self.box(name, [self.x, self.y + 0.6, self.edge + 1] if broken else place, (0.4, 0.4, 0.4))
        self.call("gen_add_collectible", entity_id=name, value=0, category="keys")
        return name

    def lever(self, name, broken):
        place, perch = self.aside(name, far=broken)
        self.box(name, place, (0.3, 1.2, 0.3))
        door = self.gate(name, trigger="link", auto_close=False)
        self.call("gen_link_entities", source_id=name, source_event="clicked", target_id=door, target_action="open")
        return perch

    def coins(self, name, broken):
        coins = [
            self.box(f"{name}.{n}", [self.x + n - 1, self.y + 0.6 + n, self.edge + 1], (0.3,) * 3) for n in range(3)
        ]
        self.shapes[-1]["position"][1] += 6 * broken
        door = self.gate(name, trigger="link", auto_close=False)
        category = name.replace(" ", "_")
        for coin in coins:
            self.call("gen_add_collectible", entity_id=coin, category=category)
            link = {"source_event": "collected", "target_action": "open", "condition": f"score.{category} >= 3"}
            self.call("gen_link_entities", source_id=coin, target_id=door, **link)
        return coins[-1]

    def mover(self, name, start, end):
        self.box(name, start, (3, 0.4, 3))
        path = {"type": "path_follow", "waypoints": [start, end], "mode": "ping_pong"}
        self.call("gen_add_behavior", entity=name, behavior=path | {"speed": self.chance.uniform(2, 3.5)})

    def ferry(self, name, broken):
        start = [self.x, self.y - 0.2, self.edge - 3]
        self.mover(name, start, [*start[:2], self.edge - (6 if broken else 19)])
        return self.platform(22)

    def lift(self, name, broken):
        start = [self.x, self.y - 0.2, self.edge - 2.5]
        self.mover(name, start, [self.x, self.y + (2 if broken else 7.5), start[2]])
        return self.platform(5, 8)

    def bridge(self, name, broken):
        place, perch = self.aside(name, high=broken)
        self.box(name, [self.x, self.y - 0.25, self.edge - 9], (2, 0.5, 18))
        self.call("gen_modify_entity", name=name, visible=False)
        self.trigger(self.box(f"{name} switch", place, (0.5, 1.2, 0.5)), "click", "enable", target_id=name)
        self.platform(18, wanders=False)
        return perch

    def lava(self, name, broken):
        metres = self.chance.uniform(3, 5) + 11 * broken
        self.trigger(
            self.box(name, [self.x, self.y - 0.25, self.edge - metres / 2], (8, 0.5, metres)), "collision", "kill"
        )
        return self.platform(metres)

    def portal(self, name, broken):
        self.platform(3, size=6)
        position = [self.x, self.y + 1.5 + 7 * broken, self.edge + 2]
        self.platform(30, 3)
        self.call("gen_add_teleporter", name=name, position=position, destination=[self.x, self.y + 1, self.edge + 1.5])
        return name
