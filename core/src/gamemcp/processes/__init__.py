"""Launching, finding and ending game processes. Importing this loads psutil, so import it where it is used."""

from gamemcp._base.wsl import in_wsl
from gamemcp.processes._ending import Ending, end
from gamemcp.processes._environment import child_environment
from gamemcp.processes._launch import ENDS_WITH_CLIENT, Launch, launch
from gamemcp.processes._log import LogReader, log_tail
from gamemcp.processes._process import Process, find

__all__ = [
    "ENDS_WITH_CLIENT",
    "Ending",
    "Launch",
    "LogReader",
    "Process",
    "child_environment",
    "end",
    "find",
    "in_wsl",
    "launch",
    "log_tail",
]
