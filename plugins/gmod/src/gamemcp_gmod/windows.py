"""The game's window, on Windows. Elsewhere these find no window and do nothing."""

import sys
from collections.abc import Collection

_WM_SYSCOMMAND = 0x0112
_SC_CLOSE = 0xF060

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _user32 = ctypes.WinDLL("user32")
    _user32.GetForegroundWindow.restype = wintypes.HWND

    def _owner(window: int) -> tuple[int, int]:
        """The thread and the process that a window belongs to."""
        pid = wintypes.DWORD()
        thread = _user32.GetWindowThreadProcessId(wintypes.HWND(window), ctypes.byref(pid))
        return thread, pid.value

    def _windows_of(pid: int) -> list[int]:
        windows: list[int] = []

        def collect(window: int, _: int) -> bool:
            if _owner(window)[1] == pid and _user32.IsWindowVisible(wintypes.HWND(window)):
                windows.append(window)
            return True

        _user32.EnumWindows(ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(collect), 0)
        return windows

    def close_windows(pid: int) -> bool:
        """Press the close button of a process's windows. The engine ignores WM_CLOSE, which taskkill sends."""
        windows = _windows_of(pid)
        for window in windows:
            _user32.PostMessageW(wintypes.HWND(window), _WM_SYSCOMMAND, wintypes.WPARAM(_SC_CLOSE), wintypes.LPARAM(0))
        return bool(windows)

    def focused_window() -> int | None:
        window: int | None = _user32.GetForegroundWindow()
        return window

    def _move_focus(focused: int, window: int) -> None:
        # Windows lets only the thread with the focus hand it on, so ours joins that thread's input for a moment.
        ours, theirs = ctypes.WinDLL("kernel32").GetCurrentThreadId(), _owner(focused)[0]
        _user32.AttachThreadInput(ours, theirs, True)
        _user32.SetForegroundWindow(wintypes.HWND(window))
        _user32.AttachThreadInput(ours, theirs, False)

    def take_focus_from(pids: Collection[int], window: int) -> bool:
        """If one of these processes has the focus, give it to `window`."""
        focused = focused_window()
        if focused is None or _owner(focused)[1] not in pids:
            return False
        _move_focus(focused, window)
        return True

    def give_focus_to(pids: Collection[int]) -> bool:
        """Bring these processes' window to the front, unless it is there."""
        focused, windows = focused_window(), [window for pid in pids for window in _windows_of(pid)]
        if focused is None or not windows or _owner(focused)[1] in pids:
            return False
        _move_focus(focused, windows[0])
        return True

else:

    def close_windows(pid: int) -> bool:
        return False

    def focused_window() -> int | None:
        return None

    def take_focus_from(pids: Collection[int], window: int) -> bool:
        return False

    def give_focus_to(pids: Collection[int]) -> bool:
        return False
