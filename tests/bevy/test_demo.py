from pathlib import Path

from tests.bevy.helpers import BLUE, RED, need_renderer, pixels, where
from tests.support import run_cli


def test_the_demo_draws_a_castle_and_prints_its_path(home, tmp_path):
    need_renderer()
    done = run_cli(home, "demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    picture = pixels(Path(done.stdout.strip()).read_bytes())
    sky, ground = picture[: len(picture) // 2], picture[len(picture) // 2 :]
    roofs, moat = where(sky, RED), where(ground, BLUE) | (ground[..., 2] > 2 * ground[..., 0])
    torchlight = (ground[..., 0] > 225) & (ground[..., 2] < 190)
    assert roofs.mean() > 0.01
    assert moat.mean() > 0.05
    assert torchlight.sum() > 200
