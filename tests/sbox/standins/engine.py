"""An installation of s&box, whose sbox-cli reaches only the stand-ins that are started in it."""

import itertools
import json
import shlex
import subprocess
import sys
from pathlib import Path

import psutil

_PROGRAM = Path(__file__).with_name("sbox_cli.py")
_EXPECTED_ENDS = ("No requests received", "The instance closed", "Process with an Id", "Pipe is broken")


class Engine:
    def __init__(self, folder):
        self.folder = folder
        self.registry = folder / "pipes"
        self.temp = folder / "temp"
        self.pids = itertools.count(4100)
        self.registry.mkdir(parents=True)
        (managed := folder / "bin/managed").mkdir(parents=True)
        command = [sys.executable, "-I", "-S", str(_PROGRAM), str(self.registry)]
        if sys.platform == "win32":
            self.cli = managed / "sbox-cli.cmd"
            self.cli.write_text(f"@{subprocess.list2cmdline(command)} %*\n", encoding="oem")
        else:
            self.cli = managed / "sbox-cli"
            self.cli.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', encoding="utf-8")
            self.cli.chmod(0o755)

    @property
    def log(self):
        file = self.registry / "log"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def runs(self, mode):
        return [entry for entry in self.log if mode in entry.get("arguments", ())]

    def children(self):
        """The pids of the sbox-cli processes that are still there."""
        alive = []
        for entry in self.log:
            try:
                if "arguments" in entry and str(self.registry) in psutil.Process(entry["process"]).cmdline():
                    alive.append(entry["process"])
            except psutil.Error:
                continue
        return alive

    def go_idle(self):
        for pid in self.children():
            (self.registry / f"{pid}.idle").touch()

    def misuses(self):
        """Each time that sbox-cli ended for something its client did."""
        return [entry for entry in self.log if entry.get("reason") and not entry["reason"].startswith(_EXPECTED_ENDS)]
