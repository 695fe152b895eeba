"""The Windows Subsystem for Linux, where the server runs on Linux and the games on Windows."""

import os
import string
import sys
from pathlib import Path, PureWindowsPath

MOUNTS = Path("/mnt")
# Python's launcher for Windows, which WSL can start as it starts any Windows program.
WINDOWS_PYTHON = "py.exe"
WSL_ADVICE = (
    "This is WSL. Games that run on Windows need the server on the Windows side, since WSL does not share their "
    "loopback ports or see their processes. In PowerShell, in the checkout, run: py -m pip install '.[all]'."
)


def in_wsl() -> bool:
    return sys.platform == "linux" and "WSL_DISTRO_NAME" in os.environ


def windows_drives() -> list[Path]:
    drives = [MOUNTS / letter for letter in string.ascii_lowercase] if in_wsl() else []
    return [drive for drive in drives if os.path.isdir(drive)]  # noqa: PTH112 - a stale mount must not raise


def wsl_path(path: PureWindowsPath) -> Path:
    return MOUNTS.joinpath(path.drive[0].lower(), *path.parts[1:])
