"""The one table from which menus, toolbar, keys and the shortcut sheet are made."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import resources
from annotator.io.class_lists import PRESETS
from annotator.io.work_places import is_example
from annotator.session import Session
from annotator.ui import class_forms, commands, help, navigation, scan_forms, tools
from annotator.ui.canvas import resize_brush
from annotator.view.steps import STEPS

if TYPE_CHECKING:
    from annotator.ui.window import Window

Test = Callable[[], object]


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    run: Callable[[], object]
    keys: str = ""
    """Separated by spaces; the first is the one shown."""
    icon: str = ""
    tip: str = ""
    when: Test | None = None
    """When it is enabled, given an open scan."""
    checked: Test | None = None
    needs_scan: bool = True


Menu = list[Command | None]
"""None is a separator."""

TOOLBAR = (
    ("open", "undo", "redo"),
    ("paint", "new_object", "erase"),
    ("object", "brush", "lasso", "box", "supervoxel"),
    ("merge", "split", "move"),
    ("brush_size", "through"),
    ("ceiling", "frame", "top", "orthographic", "side_by_side"),
)
CONTEXT_MENU = (
    ("accept", "reopen", "merge_selected", "absorb", "make_object", "delete", "release"),
    ("frame", "clip", "hide", "solo", "lock"),
)


def menus(window: "Window") -> dict[str, Menu]:
    """A name with a slash is a submenu."""
    return {
        "&File": _file(window),
        "&Edit": _edit(window),
        "&Tools": _tools(window),
        "&Classes": _classes(window),
        "&Classes/Lists": _lists(window),
        "&Review": _review(window),
        "&Steps": _steps(window),
        "&View": _view(window),
        "&View/Theme": [
            Command(
                f"theme_{name}",
                name.capitalize(),
                partial(window.set_theme, name),
                checked=partial(window.has_theme, name),
                needs_scan=False,
            )
            for name in ("system", "light", "dark")
        ],
        "&Help": [
            Command(
                "shortcuts",
                "Keys and mouse",
                lambda: help.shortcut_sheet(window, window.menus),
                "? Ctrl+/",
                "keyboard-outline",
                needs_scan=False,
            ),
            Command("hints", "Show tool hints", window.toggle_hints, checked=lambda: window.hints, needs_scan=False),
            Command("about", "About Corepaint", partial(help.about, window), needs_scan=False),
        ],
    }


def _file(window: "Window") -> Menu:
    bench, library, exporting = window.bench, window.library, window.exporting

    def in_folder() -> bool:
        return bool(library.queue)

    return [
        Command("open", "Open scan…", library.choose_scan, "Ctrl+O", "folder-open-outline", needs_scan=False),
        Command(
            "open_folder",
            "Open folder…",
            library.choose_folder,
            "Ctrl+Shift+O",
            "folder-multiple-outline",
            needs_scan=False,
        ),
        Command("example", "Open the example", partial(library.open, resources.EXAMPLE), needs_scan=False),
        None,
        Command(
            "save",
            "Save",
            window.autosave.save,
            "Ctrl+S",
            "content-save-outline",
            "Work is also saved after every gesture",
        ),
        Command(
            "save_and_next",
            "Save and next",
            library.save_and_next,
            "Ctrl+Return",
            "page-next-outline",
            "Mark this scan as done and open the next",
            in_folder,
        ),
        Command("next", "Next scan", partial(library.step, 1), "PgDown", when=in_folder),
        Command("previous", "Previous scan", partial(library.step, -1), "PgUp", when=in_folder),
        Command(
            "done",
            "Scan is done",
            lambda: bench.edit(lambda s: s.mark_done(not s.state.document.done)),
            checked=lambda: bench.session.state.document.done,
        ),
        None,
        Command("load_labels", "Load labels from a field…", partial(scan_forms.load_labels, window, bench)),
        Command("load_truth", "Load ground truth from a field…", partial(scan_forms.load_truth, window, bench)),
        Command(
            "load_truth_file",
            "Load ground truth from a file…",
            partial(scan_forms.load_truth_file, window, bench, window.files),
        ),
        Command(
            "learn",
            "Learn from my scans…",
            window.learning.ask,
            icon="school-outline",
            when=lambda: not is_example(bench.session.scan.path),
        ),
        Command("model", "Use another model…", partial(scan_forms.choose_model, window, bench, library)),
        Command(
            "bundled_model",
            "Use the bundled model",
            partial(scan_forms.use_model, bench, library, resources.MODEL),
            when=lambda: bench.session.method.model != resources.MODEL,
        ),
        Command("scan_frame", "Units and up axis…", partial(scan_forms.change_frame, window, bench), icon="axis-arrow"),
        None,
        Command(
            "export",
            "Export…",
            exporting.ask,
            "Ctrl+E",
            "export-variant",
            "Write the labelled scan, or a trainer's format",
        ),
        Command("export_all", "Export all…", partial(exporting.ask, True), "Ctrl+Shift+E", when=in_folder),
        Command(
            "screenshot",
            "Save screenshot…",
            lambda: exporting.screenshot(window.views),
            "Ctrl+Shift+S",
            "camera-outline",
        ),
        None,
        Command("quit", "Quit", window.close, "Ctrl+Q", needs_scan=False),
    ]


def _edit(window: "Window") -> Menu:
    bench = window.bench

    def on(command: Callable[..., object]) -> Callable[[], object]:
        return partial(command, bench)

    def anything() -> bool:
        return bool(bench.targets)

    def objects() -> bool:
        return bool(bench.targets.objects)

    return [
        Command("undo", "Undo", on(commands.undo), "Ctrl+Z", "undo", when=lambda: bench.session.history.undo_name),
        Command(
            "redo",
            "Redo",
            on(commands.redo),
            "Ctrl+Shift+Z Ctrl+Y",
            "redo",
            when=lambda: bench.session.history.redo_name,
        ),
        None,
        Command(
            "relabel",
            "Change to the chosen class",
            lambda: commands.relabel(bench, bench.label_class),
            "C",
            "tag-outline",
            when=anything,
        ),
        Command(
            "merge_selected",
            "Merge selected objects",
            lambda: commands.merge(bench, bench.selection.objects),
            icon="call-merge",
            when=lambda: len(bench.selection.objects) > 1,
        ),
        Command(
            "absorb",
            "Absorb into its neighbour",
            on(commands.absorb),
            "A",
            "set-merge",
            "Make a scrap part of what it touches most",
            objects,
        ),
        Command(
            "make_object",
            "Make an object of the points",
            on(commands.new_object),
            "O",
            "cube-outline",
            when=lambda: len(bench.selection.rows),
        ),
        Command(
            "delete",
            "Delete labels",
            on(commands.delete),
            "Del Backspace",
            "delete-outline",
            "Leave these points unlabelled",
            anything,
        ),
        Command(
            "release",
            "Release to the method",
            on(commands.release),
            "Shift+Del",
            "auto-fix",
            "Forget the corrections on these points",
            anything,
        ),
        Command("select_all", "Select all objects", on(commands.select_all), "Ctrl+A"),
        Command("escape", "Select nothing", window.escape, "Esc"),
        None,
        Command("hide", "Hide", on(commands.hide), "H", "eye-off-outline", when=objects),
        Command(
            "solo",
            "Show alone",
            on(commands.solo),
            "I",
            "target",
            "Only the selection, else the chosen class; in review, the surroundings on and off",
        ),
        Command("show_all", "Show all", partial(bench.edit, Session.show_all), "Shift+H", "eye-outline"),
        Command("lock", "Lock or unlock", on(commands.lock), "K", "lock-outline", when=objects),
        None,
        Command("recompute", "Run the method again", partial(bench.edit, Session.recompute), icon="refresh"),
    ]


def _tools(window: "Window") -> Menu:
    bench = window.bench

    def command(tool: tools.Tool) -> Command:
        take = partial(tools.take_up, bench, tool.name)
        return Command(
            tool.name, tool.title, take, tool.key, tool.icon, tool.hint, checked=lambda: bench.options.tool == tool.name
        )

    return [
        *map(command, tools.TOOLS),
        None,
        Command(
            "through",
            "Reach through",
            lambda: bench.set_options(through=not bench.options.through),
            "T",
            "layers-triple-outline",
            "Also reach points that are hidden behind others",
            checked=lambda: bench.options.through,
        ),
        Command("larger_brush", "Larger brush", partial(resize_brush, bench, 1.25), "]"),
        Command("smaller_brush", "Smaller brush", partial(resize_brush, bench, 0.8), "["),
    ]


def _classes(window: "Window") -> Menu:
    bench = window.bench
    return [
        Command("add_class", "Add class…", partial(class_forms.edit_class, window, bench, None), "Ctrl+N", "plus"),
        Command(
            "edit_class",
            "Edit class…",
            lambda: class_forms.edit_class(window, bench, bench.label_class),
            icon="pencil-outline",
        ),
        Command(
            "remove_class",
            "Remove class…",
            lambda: class_forms.remove_class(window, bench, bench.label_class),
            icon="minus",
        ),
    ]


def _lists(window: "Window") -> Menu:
    use = partial(class_forms.use_list, window, window.bench)
    return [
        *(Command(f"preset_{name}", f"Use the {name} preset", partial(use, name)) for name in PRESETS),
        None,
        Command("load_classes", "Load a list…", use),
        Command("save_classes", "Save this list…", partial(class_forms.save_list, window, window.bench)),
    ]


def _review(window: "Window") -> Menu:
    bench, review = window.bench, window.review

    def reviewing() -> bool:
        return bench.reviewing is not None

    return [
        Command(
            "review",
            "Review",
            review.toggle,
            "Ctrl+R",
            "check-decagram-outline",
            "Step through the objects, least confident first",
            checked=reviewing,
        ),
        Command(
            "accept",
            "Accept",
            partial(commands.accept, bench),
            "Return Enter Space",
            "check",
            "Mark as reviewed and keep exactly as it is",
            lambda: bench.targets.objects,
        ),
        Command(
            "reopen",
            "Take back acceptance",
            partial(commands.reopen, bench),
            "Shift+Return",
            when=lambda: bench.session.state.document.accepted & set(bench.targets.objects),
        ),
        Command("skip", "Skip to the next object", review.forward, "Right", when=reviewing),
        Command("back", "Back to the last object", review.back, "Left", when=reviewing),
        None,
        Command(
            "suggest", "Next click", review.suggest, "J", "lightbulb-on-outline", "Go to where a click should help most"
        ),
    ]


def _steps(window: "Window") -> Menu:
    bench = window.bench

    def is_shown(name: str) -> bool:
        return bench.steps[bench.active_view] == name

    entries = [
        Command(
            f"step_{step.name}",
            step.title,
            partial(bench.set_step, step.name),
            f"F{place}",
            tip=step.about,
            checked=partial(is_shown, step.name),
        )
        for place, step in enumerate(STEPS, 1)
    ]
    entries[-1] = replace(entries[-1], when=lambda: bench.session.truth)
    return [*entries, None, Command("true_colour", "Colour or labels", bench.toggle_colour, "Q", "palette-outline")]


def _view(window: "Window") -> Menu:
    bench = window.bench

    def view(name: str, text: str, keys: str, icon: str = "") -> Command:
        return Command(name, text, partial(navigation.view_from, bench, name), keys, icon)

    def resize_points(change: float) -> None:
        bench.set_look(point_size=round(min(max(bench.look.point_size + change, 0.2), 3), 1))

    def eye_dome() -> bool:
        return bench.look.shading == "eye-dome"

    return [
        Command("frame", "Zoom to selection or all", partial(navigation.frame, bench), "F", "fit-to-screen-outline"),
        view("home", "Overview", "Home"),
        view("top", "From the top", "Ctrl+1", "floor-plan"),
        view("front", "From the front", "Ctrl+2"),
        view("side", "From the side", "Ctrl+3"),
        Command(
            "orthographic",
            "Orthographic",
            partial(navigation.toggle_orthographic, bench),
            "P",
            "perspective-less",
            checked=lambda: bench.camera.orthographic,
        ),
        None,
        Command(
            "ceiling",
            "Hide the ceiling",
            partial(navigation.toggle_ceiling, bench),
            "Z",
            "home-roof",
            checked=partial(navigation.is_sliced, bench),
        ),
        *(
            Command(
                f"storey_{way}",
                f"Storey {way}",
                partial(navigation.change_storey, bench, step),
                f"Ctrl+{way.title()}",
                when=partial(navigation.storeys, bench),
            )
            for way, step in (("up", 1), ("down", -1))
        ),
        Command("clip", "Clip to selection, or unclip", partial(navigation.clip, bench), "Ctrl+B", "crop"),
        Command(
            "side_by_side",
            "Two steps side by side",
            partial(navigation.toggle_side_by_side, bench),
            "Y",
            "view-split-vertical",
            "Click a view, then choose its step",
            checked=lambda: len(bench.steps) > 1,
        ),
        None,
        Command(
            "eye_dome",
            "Eye-dome lighting",
            lambda: bench.set_look(shading="soft" if eye_dome() else "eye-dome"),
            "D",
            checked=eye_dome,
        ),
        Command("larger_points", "Larger points", partial(resize_points, 0.2), "+ ="),
        Command("smaller_points", "Smaller points", partial(resize_points, -0.2), "-"),
        None,
        Command("reset_layout", "Reset the layout", window.reset_layout, needs_scan=False),
    ]
