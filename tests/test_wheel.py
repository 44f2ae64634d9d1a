"""The program, installed outside the checkout. Only its dependencies are borrowed from this environment."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from annotator.io import read_scan

ROOT = Path(__file__).parents[1]
OPEN_THE_EXAMPLE = """
import os, resources
from annotator.ui.app import open_window
from annotator.ui.library import Launch
app, window = open_window(resources.EXAMPLE, Launch("s3dis"))
while window.files.has("open"):
    app.processEvents()
print(window.bench.session.scan.path, flush=True)
os._exit(0)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_program_opens_and_labels_its_example(tmp_path, monkeypatch, source):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    venv.create(tmp_path / "env", symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env"})
    python, command = (Path(paths["scripts"], name) for name in ("python", "corepaint"))
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "source")
    else:
        shutil.copy(ROOT / ".gitignore", tmp_path / "source")
        git = "git", "-C", "source", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"
        for words in (("init",), ("add", "."), ("commit", "-m", "All")):
            run(*git, *words)
        run(
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "--no-deps",
            "--no-build-isolation",
            "--no-index",
            f"git+{(tmp_path / 'source').as_uri()}",
        )
    (tmp_path / "source").rename(tmp_path / "gone")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl"))
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    example = Path(run(python, "-c", OPEN_THE_EXAMPLE))
    assert example.is_relative_to(tmp_path)
    run(command, "segment", example, "--clicks", ROOT / "tests" / "data" / "example-clicks.csv", "-o", "labelled.ply")
    assert read_scan(tmp_path / "labelled.ply").fields["scalar_instance"].max() > 10
