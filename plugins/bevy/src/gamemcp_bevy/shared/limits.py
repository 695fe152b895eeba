"""The stated limits. Past them a call is refused."""

MAX_ENTITIES = 100_000
MAX_BATCH = 10_000
MAX_NAME_LENGTH = 200
MAX_PARENT_DEPTH = 64
MAX_COORDINATE = 1_000_000
MAX_UNDO_STEPS = 1_000
MAX_UNDO_BYTES = 256 * 1024 * 1024
"""Not refused: the oldest steps are forgotten, but never the latest."""
MIN_PICTURE_SIDE = 16
MAX_PICTURE_SIDE = 4_096

MAX_GLOWING_LAMPS = 24
"""Not refused: of more glowing things, those that are brightest at the camera's subject light their surroundings."""

MAX_SHADOWED_LAMPS = 8
"""Not refused: further point and spot lights shine without shadows, each of which draws the world six times."""
