"""`python -m tests.benchmarks [NAME...]` prints every speed target beside its ratio, as Markdown."""

import compileall
import importlib
import os
import sys
import tempfile
from pathlib import Path

import anyio

from tests.support import ROOT


def main():
    available = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    # As in an installed copy, even where PYTHONDONTWRITEBYTECODE is set.
    for source in ("core", "plugins"):
        compileall.compile_dir(ROOT / source, quiet=1)
    missed = 0
    print("| Area | Measure | Measured | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or available:
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"GAMEMCP_HOME": f"{folder}/home", "GAMEMCP_STEAM_DIR": f"{folder}/no-steam"}
            for figure in anyio.run(importlib.import_module(f"tests.benchmarks.bench_{name}").measure, Path(folder)):
                target = f"≤ {figure.at_most:g}" if figure.at_most is not None else f"≥ {figure.at_least:g}"
                values = " | ".join(f"{value:.4g} {figure.unit}" for value in (figure.measured, figure.baseline))
                verdict = "yes" if figure.met else "**no**"
                print(f"| {name} | {figure.name} | {values} | {figure.ratio:.2f} | {target} | {verdict} |", flush=True)
                missed += not figure.met
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
