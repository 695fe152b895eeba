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

    def close_windows(pid: int) -> bool:
        """Press the close button of a process's windows. The engine ignores WM_CLOSE, which taskkill sends."""
        windows: list[int] = []

        def collect(window: int, _: int) -> bool:
            if _owner(window)[1] == pid and _user32.IsWindowVisible(wintypes.HWND(window)):
                windows.append(window)
            return True

        _user32.EnumWindows(ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(collect), 0)
        for window in windows:
            _user32.PostMessageW(wintypes.HWND(window), _WM_SYSCOMMAND, wintypes.WPARAM(_SC_CLOSE), wintypes.LPARAM(0))
        return bool(windows)

    def focused_window() -> int | None:
        window: int | None = _user32.GetForegroundWindow()
        return window

    def take_focus_from(pids: Collection[int], window: int) -> bool:
        """If one of these processes has the focus, give it to `window`."""
        focused = focused_window()
        if focused is None or (owner := _owner(focused))[1] not in pids:
            return False
        # Windows lets only the thread with the focus hand it on, so ours joins that thread's input for a moment.
        ours = ctypes.WinDLL("kernel32").GetCurrentThreadId()
        _user32.AttachThreadInput(ours, owner[0], True)
        _user32.SetForegroundWindow(wintypes.HWND(window))
        _user32.AttachThreadInput(ours, owner[0], False)
        return True

else:

    def close_windows(pid: int) -> bool:
        return False

    def focused_window() -> int | None:
        return None

    def take_focus_from(pids: Collection[int], window: int) -> bool:
        return False
