"""The command line. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from annotator.model.errors import CorepaintError
from ml.inputs import MethodError

COMMANDS = {
    "window": "open a scan or a folder in the window (the default)",
    "segment": "label scans from their clicks, without a window",
    "export": "write the saved work of scans in a trainer's format",
    "train": "learn from a folder of labelled scans",
    "evaluate": "score labels against the truth",
    "render": "draw the steps of the method as one picture",
    "info": "describe a scan",
}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours. Imports make no garbage, and looking for some takes a fifth of their time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="corepaint",
        description="Label 3D scans with a few clicks. `corepaint SCAN_OR_FOLDER` opens the window.",
        epilog="`corepaint COMMAND --help` lists the options of a command.",
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    if words == ["--version"]:
        from importlib.metadata import version

        print(f"corepaint {version('corepaint')}")
        return 0
    if "--up" in words[:-1]:  # argparse would take the -y of `--up -y` for an option
        at = words.index("--up")
        words[at : at + 2] = [f"--up={words[at + 1]}"]
    if not words or _is_for_window(words[0]):
        words.insert(0, "window")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary[0].upper() + summary[1:])
        if name == words[0]:  # the other commands' modules stay unloaded
            import_module(f"{__name__}.{name}").add_arguments(subparser)
    args = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the console cannot show must not end a run
    try:
        return int(import_module(f"{__name__}.{args.command}").run(args))
    except (CorepaintError, MethodError) as error:
        print(f"corepaint: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("corepaint: interrupted", file=sys.stderr)
        return 130


def _is_for_window(word: str) -> bool:
    """Whether the first word is a path or an option of the window, not a command or a mistyped one."""
    if word in COMMANDS or word in ("-h", "--help"):
        return False
    return not word.isalpha() or Path(word).exists()
