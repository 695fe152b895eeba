"""The real embedding model, downloaded once for tests and benchmarks."""

import filelock

from gamemcp_memory import model_files
from tests.support import TOOLS


def model_folder():
    folder = TOOLS / model_files.NAME
    with filelock.FileLock(TOOLS / "model.lock"):
        if not model_files.find(folder):
            model_files.download(folder)
    return folder
