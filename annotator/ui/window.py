"""The main window: it puts the parts together and remembers its layout."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QMimeData, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QColor, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QMenu, QTabWidget, QVBoxLayout, QWidget

from annotator.io.work_places import user_folder
from annotator.ui import actions, theme
from annotator.ui.autosave import Autosave
from annotator.ui.bars import Notices, ReviewBar, StatusBar
from annotator.ui.canvas import Canvas
from annotator.ui.computing import Computing
from annotator.ui.exporting import Exporting
from annotator.ui.learning import Learning
from annotator.ui.library import Launch, Library
from annotator.ui.menus import Controls
from annotator.ui.panels.classes import ClassPanel
from annotator.ui.panels.display import DisplayPanel
from annotator.ui.panels.method import MethodPanel
from annotator.ui.panels.objects import ObjectPanel
from annotator.ui.panels.queue import QueuePanel
from annotator.ui.review import Review
from annotator.ui.widgets import label, menu_text
from annotator.ui.workbench import Selection, Workbench
from annotator.ui.worker import Worker

_Area = Qt.DockWidgetArea
_REMEMBERED_LOOK = {"opacity": float, "point_size": float, "shading": str}


class Window(QMainWindow):
    def __init__(self, launch: Launch | None = None) -> None:
        super().__init__()
        self.setWindowTitle("Corepaint")
        self.setAcceptDrops(True)
        self.settings = QSettings(str(user_folder() / "window.ini"), QSettings.Format.IniFormat, self)
        self.hints = bool(self.settings.value("hints", True, bool))
        self._closed = False
        self._had_queue: bool | None = None

        self.bench = bench = Workbench(self)
        self.files, self.worker = Worker(self), Worker(self)
        self.autosave = Autosave(bench, self.files)
        self.views = QWidget()
        self.canvases: list[Canvas] = []
        bench.changed.connect(self._arrange_views)
        self.computing = Computing(bench, self.worker, self.files)
        self.computing.labelled.connect(self.autosave.follow)
        self.review = Review(bench, self.computing)
        self.library = Library(self, bench, self.autosave, self.files, self.worker, self.settings, launch or Launch())
        self.exporting = Exporting(self, bench, self.library, self.worker, self.settings)
        self.learning = Learning(self, bench, self.library, self.autosave)
        self.menus = actions.menus(self)
        self.controls = Controls(self, bench, self.menus)

        self._build_bars()
        self._build_docks()
        self._restore()
        self.library.changed.connect(self._show_library)
        self.files.changed.connect(self._show_placeholder)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()
        self._show_library()
        self._show_placeholder()

    def has_theme(self, name: str) -> bool:
        return self.settings.value("theme", "system") == name

    def set_theme(self, name: str) -> None:
        self.settings.setValue("theme", name)
        self._apply_theme()

    def toggle_hints(self) -> None:
        self.hints = not self.hints
        self.settings.setValue("hints", self.hints)
        self._style_views()

    def reset_layout(self) -> None:
        self.restoreState(self._first_layout)
        self._size_docks()
        self._had_queue = None
        self._show_library()

    def escape(self) -> None:
        """Back out of one thing at a time."""
        bench = self.bench
        if any(canvas.abandon_gesture() for canvas in self.canvases):
            return
        if bench.options.seed is not None or bench.options.suggestion is not None:
            bench.set_options(seed=None, suggestion=None)
        elif bench.selection:
            bench.select(Selection())
        elif bench.reviewing is not None:
            self.review.leave()

    def wait(self, seconds: float | None = None) -> bool:
        """After closing: whether the background threads ended in time."""
        return self.files.wait(seconds) & self.worker.wait(seconds)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(_dropped(event.mimeData()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.library.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        if self.autosave.problem and not self.autosave.save():
            event.ignore()
            self.library.when_saved(self._close_unsaved)
            return
        self._closed = True
        self.settings.setValue("geometry", self.saveGeometry())
        self.settings.setValue("layout", self.saveState())
        for name in _REMEMBERED_LOOK:
            self.settings.setValue(f"look/{name}", getattr(self.bench.look, name))
        self.settings.sync()
        self.bench.blockSignals(True)
        self.learning.stop()
        self.files.stop()
        self.worker.stop()
        self.library.close()
        for canvas in self.canvases:
            canvas.shut()

    def _close_unsaved(self) -> None:
        self.autosave.problem = None
        self.close()

    def _build_bars(self) -> None:
        named = self.controls.actions
        self.addToolBar(self.controls.toolbar())
        self.status = StatusBar(self.bench, self.autosave, [self.files, self.worker], self._cancel, named["scan_frame"])
        self.setStatusBar(self.status)
        self.notices, self.review_bar = Notices(self.bench), ReviewBar(self.bench, named)
        self._view_row, centre = QHBoxLayout(self.views), QWidget()
        column = QVBoxLayout(centre)
        for layout, spacing in ((self._view_row, 2), (column, 0)):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(spacing)
        for part in (self.controls.step_bar(), self.notices, self.review_bar, self.views):
            column.addWidget(part, int(part is self.views))
        self.setCentralWidget(centre)
        self._add_view()
        self.recent_menu = QMenu("Open recent", self)
        self.controls.menus["&File"].insertMenu(named["example"], self.recent_menu)

    def _build_docks(self) -> None:
        bench, named = self.bench, self.controls.actions
        self.classes = ClassPanel(bench, named, self.controls.menus["&Classes/Lists"])
        self.queue = QueuePanel(self.library, named)
        self.objects = ObjectPanel(bench, self.review.visit)
        self.objects.menu_wanted.connect(self.controls.context_menu)
        self.display, self.method = DisplayPanel(bench), MethodPanel(bench)
        self.docks: dict[str, QDockWidget] = {}
        panels = self.controls.menus["&View"].addMenu("Panels")
        for title, panel, area in (
            ("Classes", self.classes, _Area.LeftDockWidgetArea),
            ("Scans", self.queue, _Area.LeftDockWidgetArea),
            ("Objects", self.objects, _Area.RightDockWidgetArea),
            ("Display", self.display, _Area.RightDockWidgetArea),
            ("Method", self.method, _Area.RightDockWidgetArea),
        ):
            dock = self.docks[title] = QDockWidget(title, self)
            dock.setObjectName(title)
            dock.setFeatures(
                QDockWidget.DockWidgetFeature.DockWidgetMovable | QDockWidget.DockWidgetFeature.DockWidgetClosable
            )
            dock.setTitleBarWidget(label(title, "dock"))
            dock.setWidget(panel)
            panel.setEnabled(panel is self.queue)
            bench.opened.connect(partial(panel.setEnabled, True))
            self.addDockWidget(area, dock)
            panels.addAction(dock.toggleViewAction())
        self.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.tabifyDockWidget(self.docks["Display"], self.docks["Method"])
        self.docks["Display"].raise_()

    def _size_docks(self) -> None:
        docks, em = self.docks, self.fontMetrics().height()
        self.resizeDocks([docks["Classes"], docks["Objects"]], [19 * em, 25 * em], Qt.Orientation.Horizontal)
        self.resizeDocks([docks["Objects"], docks["Display"]], [self.height(), 1], Qt.Orientation.Vertical)

    def _restore(self) -> None:
        self.resize(QGuiApplication.primaryScreen().availableSize() * 0.92)
        self._size_docks()
        self._first_layout = self.saveState()
        stored: Any = self.settings.value
        if self.settings.contains("layout"):
            self.restoreGeometry(stored("geometry"))
            self.restoreState(stored("layout"))
        look = self.bench.look
        self.bench.set_look(
            **{key: stored(f"look/{key}", getattr(look, key), kind) for key, kind in _REMEMBERED_LOOK.items()}
        )

    def _add_view(self) -> None:
        canvas = Canvas(self.views, self.bench, len(self.canvases))
        canvas.hovered.connect(self.status.hover.setText)
        canvas.menu_wanted.connect(self.controls.context_menu)
        self.canvases.append(canvas)
        self._view_row.addWidget(canvas, 1)
        self._style_views()

    def _arrange_views(self) -> None:
        if len(self.canvases) < len(self.bench.steps):
            self._add_view()
        for place, canvas in enumerate(self.canvases):
            canvas.setVisible(place < len(self.bench.steps))
            if place < len(self.bench.steps):
                canvas.refresh()

    def _style_views(self) -> None:
        for canvas in self.canvases:
            canvas.overlay.hints = self.hints
            canvas.set_background(QColor(theme.current().canvas))

    def _apply_theme(self) -> None:
        if not self._closed:
            theme.apply(self, str(self.settings.value("theme", "system")))
            self.setWindowIcon(theme.icon("cube-scan", theme.current().accent))
            self._style_views()

    def _show_library(self) -> None:
        if bool(self.library.queue) != self._had_queue:
            self._had_queue = bool(self.library.queue)
            self.docks["Scans"].setVisible(self._had_queue)
            column = [self.docks["Classes"], self.docks["Scans"]]
            self.resizeDocks(column, [self.height() * 3 // 5, self.height() // 4], Qt.Orientation.Vertical)
        if self.library.current:
            self.setWindowTitle(f"{self.library.current.name} - Corepaint")
        self.recent_menu.clear()
        for path in self.library.recent:
            self.recent_menu.addAction(menu_text(str(path)), partial(self.library.open, path))
        self.recent_menu.setEnabled(bool(self.library.recent))
        self.controls.update()

    def _show_placeholder(self) -> None:
        overlay = self.canvases[0].overlay
        overlay.placeholder = "Opening…" if self.files.has("open") else "Drop a scan or a folder here"
        overlay.update()

    def _cancel(self) -> None:
        if self.files.has("open"):
            self.library.abandon_opening()
        elif self.worker.has("export all"):
            self.worker.cancel("export all")
        else:
            self.computing.halt()


def _dropped(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
