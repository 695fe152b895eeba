"""`python -m tests.benchmarks.bevy_frame JOURNAL WIDTH HEIGHT`: prints a frame's milliseconds for each line read.

It is the engine's own view on the same world, made to draw extra frames, so that only those are counted.
"""

import os
import sys
import threading
from pathlib import Path

from gamemcp_bevy.engine.view import main_loop, studio
from gamemcp_bevy.engine.view.shot import Shot
from gamemcp_bevy.engine.view.view import View
from gamemcp_bevy.engine.world.journal import read_world
from tests.benchmarks.harness import milliseconds

EXTRA_FRAMES = 4


def answer(view, shot):
    def picture_of(frames):
        studio._FRAMES_PER_PICTURE = frames
        return milliseconds(lambda: view.shoot(shot))

    try:
        picture_of(2)
        for _ in sys.stdin:
            print((picture_of(2 + EXTRA_FRAMES) - picture_of(2)) / EXTRA_FRAMES, flush=True)
    finally:
        os._exit(0)


if __name__ == "__main__":
    journal, width, height = sys.argv[1:]
    os.chdir(journal)  # Bevy loads from ./assets.
    view = View(read_world(Path(journal)), windowed=False, emit=lambda kind, text: None)
    threading.Thread(target=answer, args=(view, Shot(int(width), int(height))), daemon=True).start()
    main_loop.run(view)
