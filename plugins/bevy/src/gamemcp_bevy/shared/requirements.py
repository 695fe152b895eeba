"""What drawing and play need from this machine."""

import importlib.util
import os
import platform
import sys

LINUX_PACKAGES = "mesa-vulkan-drivers libvulkan1 libwayland-client0 libasound2 libxkbcommon-x11-0"
RENDERER_ADVICE = (
    f"Check the system libraries; on Debian or Ubuntu: sudo apt-get install {LINUX_PACKAGES}"
    if sys.platform == "linux"
    else "Check that the graphics driver is up to date."
)


def missing_pybevy() -> str | None:
    """Why nothing can be drawn, or None if pybevy is installed."""
    if importlib.util.find_spec("pybevy") is not None:
        return None
    return (
        "Drawing needs pybevy, which is not installed. It exists for Python 3.12 and later on Windows x64, macOS "
        f"and Linux x86_64; this is Python {platform.python_version()} on {platform.system()} {platform.machine()}. "
        "Install game-mcp[bevy] on one of those. Tools that do not draw still work."
    )


def has_display() -> bool:
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


def can_draw(game: object = None) -> bool:
    return missing_pybevy() is None


def can_play(game: object = None) -> bool:
    return importlib.util.find_spec("rapier3d") is not None
