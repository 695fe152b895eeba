"""The arguments of `host_launch`, and those that it shares with other tools."""

from typing import Annotated

from pydantic import Field

from gamemcp import Arguments

# Such a name becomes part of a console command, where a space, quote or semicolon would start another.
_NAME = r"[A-Za-z0-9_$][A-Za-z0-9_$-]*(\.[A-Za-z0-9_$-]+)*"
Name = Annotated[str, Field(pattern=f"^{_NAME}$", max_length=96)]
Wait = Annotated[float, Field(gt=0, le=3600, description="The most seconds to wait.")]


class LaunchArguments(Arguments):
    map: str = Field(default="gm_construct", pattern=f"^({_NAME})?$", max_length=96, description="Empty for the menu.")
    gamemode: Name = "sandbox"
    maxplayers: int | None = Field(default=None, ge=1, le=128, description="Fixed until the game quits. Bots need 2+.")
    console: bool = Field(default=True, description="Enable the developer console.")
    windowed: bool | None = Field(default=None, description="Left out, the game's own setting holds.")
    width: int | None = Field(default=None, ge=320, le=16384, description="In pixels.")
    height: int | None = Field(default=None, ge=240, le=16384, description="In pixels.")
    extra_args: list[str] = Field(default=[], max_length=200, description="More arguments. Needs gmod.unsafe.")
    skip_bootstrap: bool = Field(default=False, description="Load the map at once, before workshop content mounts.")
    max_wait: float = Field(default=60, ge=0, le=3600, description="The most seconds to wait for workshop content.")
    background: bool = Field(default=False, description="On Windows, give the focus back while waiting for the game.")
    wait_for_bridge: bool = Field(default=True, description="Wait until the game is ready for tools.")
    wait_timeout_seconds: Wait = 180
