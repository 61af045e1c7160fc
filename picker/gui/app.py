"""Starting and ending the window's process. The first paint comes before everything that can wait."""

import os
import sys
import time
from contextlib import ExitStack, suppress

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from picker.gui.instance import Instance, InstanceListener, only_instance
from picker.gui.threads import in_background, spawn, tune_gil_and_gc
from picker.gui.window.main_window import Window
from picker.state.context import Context
from picker.system.desktop import APP_ID

_FIRST_PAINT_SECONDS = 1
_LAST_WORDS_SECONDS = 3


def run(folder: str | None, session_id: str | None, *, demo: bool) -> int:
    tune_gil_and_gc()
    with ExitStack() as held:
        if demo:
            from picker.demo.home import demo_environment, sample_folder

            context = Context(held.enter_context(demo_environment()), keep_last_good=True)
            folder, instance = folder or str(sample_folder(context.env)), Instance.UNGUARDED
        else:
            context = Context(keep_last_good=True)
            instance = held.enter_context(only_instance(folder, session_id, context.paths.data))
        if instance is Instance.HANDED_OVER:
            return 0
        # Outside GNOME, Qt asks the desktop for its light or dark scheme only through this theme.
        has_portal = sys.platform == "linux" and "DBUS_SESSION_BUS_ADDRESS" in os.environ
        app = QApplication(
            ["picker", "-style", "Fusion", *(["-platformtheme", "xdgdesktopportal"] if has_portal else [])]
        )
        app.setApplicationName("Picker")
        app.setDesktopFileName(APP_ID)
        app.setQuitOnLastWindowClosed(False)
        window = Window(context, folder, demo=demo)
        _show_and_paint(app, window)
        from picker.gui.kit.app_icon import app_icon

        app.setWindowIcon(app_icon())
        if instance is Instance.FIRST:
            InstanceListener(window, window.summon)
        _run_loop(app, window, session_id, read_login_shell=not demo and not os.isatty(0))
    # Workers may be inside a library or a name lookup, and tearing Qt down around them can crash.
    os._exit(0)


def _show_and_paint(app: QApplication, window: Window) -> None:
    window.show()
    deadline = time.monotonic() + _FIRST_PAINT_SECONDS
    while not window.windowHandle().isExposed() and time.monotonic() < deadline:
        app.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        time.sleep(0.0005)


def _run_loop(app: QApplication, window: Window, session_id: str | None, *, read_login_shell: bool) -> None:
    import asyncio
    import signal

    import qasync

    from picker.gui.window.error_log import report_errors, start_log

    async def main() -> None:
        quitting = asyncio.Event()
        window.quit_asked.connect(quitting.set)
        with suppress(NotImplementedError):  # on Windows
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, quitting.set)
        spawn(starting)
        spawn(in_background(_apply_leftover_approvals, window.live.context))
        if session_id:
            window.pages.open_session(session_id, answer_waiting=True)
        await quitting.wait()
        window.launcher.cancel()
        await window.save_state()
        window.hide()
        for answering in window.chats.running.values():
            answering.cancel()
        deadline = time.monotonic() + _LAST_WORDS_SECONDS
        while (window.chats.running or window.launcher.is_busy) and time.monotonic() < deadline:
            await asyncio.sleep(0.02)

    report_errors(window, start_log(window.live.context.paths.data))
    loop = qasync.QSelectorEventLoop(app)  # the default on Windows has a thread that wakes every 10 ms
    asyncio.set_event_loop(loop)
    starting = window.start(read_login_shell=read_login_shell)
    loop.run_until_complete(main())


def _apply_leftover_approvals(context: Context) -> None:
    """A crash may have come between a person's approval and its effect."""
    if context.store.proposals.in_state("approved"):
        from picker.tasks.approvals import apply_approved

        apply_approved(context)
