"""Starting and ending the application."""

import gc
import os
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QCoreApplication, QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from annotator.model.errors import CorepaintError
from annotator.ui import dialogs
from annotator.ui.library import Launch
from annotator.ui.window import Window
from annotator.ui.workbench import Notice
from annotator.ui.worker import in_words
from annotator.view.opengl import opengl_renderer

NO_OPENGL = (
    "the window needs OpenGL 3.2, which this display does not offer. Update the graphics driver, or install "
    "Mesa's software renderer (libgl1-mesa-dri on Debian). The segment, export and render commands work without it"
)
NO_DISPLAY = (
    "the window needs a display, and none could be opened. On Linux, DISPLAY or WAYLAND_DISPLAY must be set and "
    "Qt's X libraries installed (see the README). The segment, export and render commands work without one"
)
_UNSEEN_PLATFORMS = ("offscreen", "minimal")


def run(path: Path, launch: Launch) -> int:
    app, window = open_window(path, launch)
    code = app.exec()
    if not window.wait(2):
        os._exit(code)  # The work is saved; what still runs is an import or a step that cannot be interrupted.
    return code


def open_window(path: Path, launch: Launch) -> tuple[QCoreApplication, Window]:
    qInstallMessageHandler(_explain_fatal)
    app = QApplication.instance() or QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    QApplication.setApplicationName("Corepaint")
    QApplication.setStyle("Fusion")
    unseen = QApplication.platformName() in _UNSEEN_PLATFORMS
    if unseen or opengl_renderer() is None:
        if not unseen:
            dialogs.tell(None, "Corepaint cannot draw here", f"{NO_OPENGL[0].upper()}{NO_OPENGL[1:]}.").exec()
        raise CorepaintError(NO_OPENGL)
    window = Window(launch)

    def explain(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        window.bench.notify("error", Notice(f"That did not work: {in_words(error)}. Your saved work is unharmed."))

    sys.excepthook = explain
    sys.setswitchinterval(0.0002)  # Background Python code then keeps the GUI thread waiting only briefly.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()  # Collections then skip all that start-up made, and so stay short.
    window.library.open(path)
    window.show()
    return app, window


def _explain_fatal(kind: QtMsgType, context: QMessageLogContext, text: str) -> None:
    """Without a display, Qt would abort the process."""
    if kind == QtMsgType.QtFatalMsg:
        print(f"corepaint: {NO_DISPLAY}", file=sys.stderr, flush=True)
        os._exit(1)
