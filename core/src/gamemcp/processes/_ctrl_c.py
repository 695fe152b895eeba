"""Presses Ctrl+C in the console of the process whose pid it is given. Run as a script: it must join that console.

It prints the pids of those who would get it, and goes on only when it then reads a line.
"""

import ctypes
import os
import sys

_MOST_PROCESSES = 1024
_CTRL_C_EVENT = 0

if sys.platform == "win32" and __name__ == "__main__":
    kernel = ctypes.WinDLL("kernel32")
    if not kernel.AttachConsole(int(sys.argv[1])):
        sys.exit(1)
    kernel.SetConsoleCtrlHandler(None, True)
    pids = (ctypes.c_uint32 * _MOST_PROCESSES)()
    count = kernel.GetConsoleProcessList(pids, _MOST_PROCESSES)
    print(*(pid for pid in pids[:count] if pid and pid != os.getpid()), flush=True)
    sys.exit(not (sys.stdin.readline() and kernel.GenerateConsoleCtrlEvent(_CTRL_C_EVENT, 0)))
