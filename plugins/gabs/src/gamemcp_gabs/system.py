"""Which operating system this is, by GABP's names."""

import sys
from typing import Literal

System = Literal["windows", "macos", "linux"]

_BY_PLATFORM: dict[str, System] = {"win32": "windows", "darwin": "macos"}
NAME: System = _BY_PLATFORM.get(sys.platform, "linux")
