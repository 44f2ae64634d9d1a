import numpy as np
from PIL import Image

from annotator.cli import main


def test_render_draws_each_step_without_a_display(room, room_file, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    room.write_clicks(room_file)
    assert main(["render", str(room_file), "-o", str(tmp_path / "sheet.png"), "--width", "1200"]) == 0
    sheet = np.asarray(Image.open(tmp_path / "sheet.png"))
    tiles = sheet.reshape(3, -1, 4, 300, 3).swapaxes(1, 2).reshape(12, -1, 300, 3)[:11, 40:-40]
    assert all(tile.std() > 15 for tile in tiles) and len({tile.tobytes() for tile in tiles}) >= 8
    assert len(list(room_file.parent.iterdir())) == 2


def test_render_never_writes_over_a_scan(room_file, capsys):
    before = room_file.read_bytes()
    assert main(["render", str(room_file), "-o", str(room_file)]) == 1
    assert ".png" in capsys.readouterr().err and room_file.read_bytes() == before
