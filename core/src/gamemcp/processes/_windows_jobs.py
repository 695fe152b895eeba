"""Leaving a Windows job that allows no breakaway, by way of another parent."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"

import ctypes
import msvcrt
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from ctypes import wintypes
from typing import IO, Any

import psutil

_PROCESS_DUP_HANDLE = 0x40
_PROCESS_CREATE_PROCESS = 0x80
_PROCESS_QUERY_INFORMATION = 0x400
_DUPLICATE_CLOSE_SOURCE = 1
_DUPLICATE_SAME_ACCESS = 2
_CREATE_UNICODE_ENVIRONMENT = 0x400
_EXTENDED_STARTUPINFO_PRESENT = 0x80000
_ATTRIBUTE_PARENT_PROCESS = 0x20000
_ATTRIBUTE_HANDLE_LIST = 0x20002
_THIS_PROCESS = wintypes.HANDLE(-1)

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.OpenProcess.restype = wintypes.HANDLE
_user = ctypes.WinDLL("user32")
_user.GetShellWindow.restype = wintypes.HWND


class _StartupInfoEx(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("texts", wintypes.LPWSTR * 3),
        ("window", wintypes.DWORD * 7),
        ("flags", wintypes.DWORD),
        ("show", wintypes.WORD * 2),
        ("reserved", wintypes.LPVOID),
        ("standard_handles", wintypes.HANDLE * 3),
        ("attributes", wintypes.LPVOID),
    )


class _ProcessInformation(ctypes.Structure):
    _fields_ = (
        ("process", wintypes.HANDLE),
        ("thread", wintypes.HANDLE),
        ("pid", wintypes.DWORD),
        ("thread_id", wintypes.DWORD),
    )


def is_in_a_job(pid: int) -> bool:
    answer = wintypes.BOOL()
    with _opened(pid, _PROCESS_QUERY_INFORMATION) as process:
        _check(_kernel.IsProcessInJob(process, None, ctypes.byref(answer)))
    return bool(answer.value)


def parents_outside_jobs() -> Iterator[int]:
    """The user's own processes that could stand as a parent: our ancestors, nearest first, and then the desktop."""
    desktop = wintypes.DWORD()
    _user.GetWindowThreadProcessId(wintypes.HWND(_user.GetShellWindow()), ctypes.byref(desktop))
    us = psutil.Process()
    pids = [desktop.value] if desktop.value else []
    with suppress(psutil.Error):
        pids = [*(ancestor.pid for ancestor in us.parents()), *pids]
    for pid in pids:
        with suppress(psutil.Error, OSError):
            # A child runs as its parent's user.
            if psutil.Process(pid).username() == us.username() and not is_in_a_job(pid):
                yield pid


def start_under(parent_pid: int, command: Sequence[str], env: Mapping[str, str]) -> tuple[int, IO[bytes], IO[bytes]]:
    """Start a program as the child of another process, whose jobs it joins in place of ours.

    Gives its pid, and pipes to its stdin and from its stdout.
    """
    with ExitStack() as borrowed, ExitStack() as unless_started:
        parent = borrowed.enter_context(_opened(parent_pid, _PROCESS_CREATE_PROCESS | _PROCESS_DUP_HANDLE))
        its_stdin, to_it = os.pipe()
        from_it, its_stdout = os.pipe()
        borrowed.callback(os.close, its_stdin)
        borrowed.callback(os.close, its_stdout)
        stdin = unless_started.enter_context(os.fdopen(to_it, "wb"))
        stdout = unless_started.enter_context(os.fdopen(from_it, "rb"))
        # It inherits handles from the parent that it is given, so they must be there for a moment.
        lent = [borrowed.enter_context(_lent(parent, descriptor)) for descriptor in (its_stdin, its_stdout)]
        attributes = {_ATTRIBUTE_PARENT_PROCESS: parent, _ATTRIBUTE_HANDLE_LIST: (wintypes.HANDLE * 2)(*lent)}
        startup = _StartupInfoEx(
            size=ctypes.sizeof(_StartupInfoEx),
            flags=subprocess.STARTF_USESTDHANDLES,
            standard_handles=(wintypes.HANDLE * 3)(*lent),
            attributes=borrowed.enter_context(_attribute_list(attributes)),
        )
        flags = subprocess.DETACHED_PROCESS | _CREATE_UNICODE_ENVIRONMENT | _EXTENDED_STARTUPINFO_PRESENT
        line = ctypes.create_unicode_buffer(subprocess.list2cmdline(command))
        block = ctypes.create_unicode_buffer("".join(f"{name}={env[name]}\0" for name in sorted(env)) + "\0")
        made = _ProcessInformation()
        startup_at, made_at = ctypes.byref(startup), ctypes.byref(made)
        _check(_kernel.CreateProcessW(command[0], line, None, None, True, flags, block, None, startup_at, made_at))
        for handle in (made.process, made.thread):
            _kernel.CloseHandle(wintypes.HANDLE(handle))
        unless_started.pop_all()
        return made.pid, stdin, stdout


@contextmanager
def _opened(pid: int, access: int) -> Iterator[wintypes.HANDLE]:
    handle = wintypes.HANDLE(_check(_kernel.OpenProcess(access, False, pid)))
    try:
        yield handle
    finally:
        _kernel.CloseHandle(handle)


@contextmanager
def _lent(process: wintypes.HANDLE, descriptor: int) -> Iterator[wintypes.HANDLE]:
    """An inheritable copy of a file descriptor's handle, inside another process."""
    ours, theirs = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor)), wintypes.HANDLE()
    _check(_kernel.DuplicateHandle(_THIS_PROCESS, ours, process, ctypes.byref(theirs), 0, True, _DUPLICATE_SAME_ACCESS))
    try:
        yield theirs
    finally:
        _kernel.DuplicateHandle(process, theirs, None, None, 0, False, _DUPLICATE_CLOSE_SOURCE)


@contextmanager
def _attribute_list(values: Mapping[int, Any]) -> Iterator[int]:
    size = ctypes.c_size_t()
    # The first call fails, and gives the size.
    _kernel.InitializeProcThreadAttributeList(None, len(values), 0, ctypes.byref(size))
    memory = ctypes.create_string_buffer(size.value)
    _check(_kernel.InitializeProcThreadAttributeList(memory, len(values), 0, ctypes.byref(size)))
    try:
        for attribute, value in values.items():
            key, length = ctypes.c_size_t(attribute), ctypes.c_size_t(ctypes.sizeof(value))
            _check(_kernel.UpdateProcThreadAttribute(memory, 0, key, ctypes.byref(value), length, None, None))
        yield ctypes.addressof(memory)
    finally:
        _kernel.DeleteProcThreadAttributeList(memory)


def _check(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
