"""Turns the table of commands into Qt's actions, menus and toolbars, and keeps them up to date."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QObject, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolBar, QWidget

from annotator.ui import commands, theme
from annotator.ui.actions import CONTEXT_MENU, TOOLBAR, Command, Menu
from annotator.ui.canvas import BRUSH_RANGE
from annotator.ui.help import key_text
from annotator.ui.panels.classes import KEYED, key_of
from annotator.ui.widgets import Slider, StepButton, action_button, menu_text, row_of
from annotator.ui.workbench import Workbench
from annotator.view.steps import STEPS


class Controls(QObject):
    def __init__(self, window: QMainWindow, bench: Workbench, table: Mapping[str, Menu]) -> None:
        super().__init__(window)
        self._window, self._bench = window, bench
        self._commands = {command.name: command for menu in table.values() for command in menu if command}
        self.actions = {name: self._action(command) for name, command in self._commands.items()}
        self.menus: dict[str, QMenu] = {}
        for title, entries in table.items():
            parent, _, name = title.rpartition("/")
            menu = self.menus[title] = QMenu(name, window)
            (self.menus[parent] if parent else window.menuBar()).addMenu(menu)
            for command in entries:
                menu.addAction(self.actions[command.name]) if command else menu.addSeparator()
        for place in range(KEYED):
            QShortcut(QKeySequence(key_of(place)), window, partial(self._choose_class, place))
        self.brush_size = Slider(*BRUSH_RANGE, 1, lambda radius: f"{radius:.0f} px")
        bench.changed.connect(self.update)
        bench.options_changed.connect(self.update)
        self.update()

    def update(self) -> None:
        for name, command in self._commands.items():
            possible = self._bench.is_open or not command.needs_scan
            self.actions[name].setEnabled(possible and (command.when is None or bool(command.when())))
            if command.checked:
                self.actions[name].setChecked(possible and bool(command.checked()))
        self.brush_size.show_value(self._bench.options.brush)

    def toolbar(self) -> QToolBar:
        bar = QToolBar("Tools", movable=False, iconSize=QSize(21, 21))
        bar.setObjectName("tools")
        self.brush_size.setToolTip("Brush radius ([ and ], or Ctrl+wheel)")
        self.brush_size.setFixedWidth(135)
        self.brush_size.moved.connect(lambda radius: self._bench.set_options(brush=round(radius)))
        for group in TOOLBAR:
            for name in group:
                bar.addWidget(self.brush_size) if name == "brush_size" else bar.addAction(self.actions[name])
            bar.addSeparator()
        spring = QWidget()
        spring.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(spring)
        for name in ("suggest", "review", "export"):
            titled = action_button(self.actions[name])
            titled.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            titled.setIconSize(bar.iconSize())
            bar.addWidget(titled)
        bar.addAction(self.actions["shortcuts"])
        bar.toggleViewAction().setVisible(False)
        return bar

    def step_bar(self) -> QWidget:
        """In a narrow window the titles are shortened, so that no step drops out of sight."""
        bar, buttons = QWidget(), [StepButton(self.actions[f"step_{step.name}"]) for step in STEPS]
        bar.setLayout(layout := row_of(*buttons, None))
        layout.setSpacing(0)
        return bar

    def context_menu(self, at: QPoint) -> QMenu:
        """The corrections that apply to the selection."""
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self._bench.targets:
            classes = menu.addMenu(theme.icon("tag-outline", theme.current().text), "Change class")
            for entry in self._bench.session.classes:
                classes.addAction(
                    theme.swatch(entry.colour), menu_text(entry.name), partial(commands.relabel, self._bench, entry)
                )
        for group in CONTEXT_MENU if self._bench.targets else [("home", "top", "show_all", "suggest")]:
            menu.addSeparator()
            menu.addActions([self.actions[name] for name in group if self.actions[name].isEnabled()])
        menu.popup(at)
        return menu

    def _action(self, command: Command) -> QAction:
        action = QAction(command.text, self._window, checkable=command.checked is not None)
        action.setShortcuts([QKeySequence(key) for key in command.keys.split()])
        action.setAutoRepeat(command.name not in ("accept", "delete", "save_and_next"))
        title = command.text.rstrip("…") + (f"  ({key_text(command.keys)})" if command.keys else "")
        action.setToolTip(f"{title}\n{command.tip}".strip())
        if command.icon:
            theme.set_icon(action, command.icon)
        action.triggered.connect(lambda: self._run(command))
        return action

    def _run(self, command: Command) -> None:
        command.run()
        self.update()

    def _choose_class(self, place: int) -> None:
        if self._bench.is_open and place < len(classes := self._bench.session.classes.classes):
            commands.choose_class(self._bench, classes[place])
