import laspy
import numpy as np
import pye57
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from annotator.io import find_scans, read_scan
from annotator.model.errors import CorepaintError
from tests.io import samples
from tests.io.samples import COLOURED, RGB, XYZ, columns


@pytest.mark.parametrize("name", COLOURED)
def test_every_format_gives_the_same_points_and_colours(tmp_path, name):
    scan = read_scan(COLOURED[name](tmp_path / name))
    assert_allclose(scan.xyz, XYZ, rtol=0, atol=1e-9)
    assert_array_equal(scan.rgb, RGB)
    assert (scan.xyz.dtype, scan.rgb.dtype) == (np.float64, np.uint8)


@pytest.mark.parametrize("name", ["little.ply", "big.ply", "text.ply"])
def test_polygons_are_cut_into_triangles(tmp_path, name):
    assert read_scan(COLOURED[name](tmp_path / name)).triangles.tolist() == [[0, 1, 2], [0, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    "colour",
    [
        columns("red green blue", RGB / 255, "f4"),
        columns("red green blue", RGB, "f4"),
        columns("red green blue", RGB.astype("u2") * 257),
        columns("diffuse_red diffuse_green diffuse_blue", RGB),
        columns("f_dc_0 f_dc_1 f_dc_2", (RGB / 255 - 0.5) / 0.28209479, "f4"),
    ],
)
def test_ply_colour_of_any_depth_and_in_any_order(tmp_path, colour):
    vertex = dict(reversed((columns("x y z", XYZ) | colour).items()))
    scan = read_scan(samples.ply(tmp_path / "a.ply", vertex))
    assert_array_equal(scan.rgb, RGB)
    assert_array_equal(scan.xyz, XYZ)
    assert list(scan.fields) == list(vertex)


def test_survey_coordinates_printed_under_float_keep_their_digits(tmp_path):
    path = samples.ply(tmp_path / "a.ply", columns("x y z", XYZ + 5_000_000.001), encoding="ascii")
    path.write_text(path.read_text().replace("double", "float"))
    assert_array_equal(read_scan(path).xyz, XYZ + 5_000_000.001)


@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_an_organised_pcd_keeps_its_empty_rows_and_arrays(tmp_path, encoding):
    xyz = np.where(np.arange(40)[:, None] % 4, XYZ, np.nan)
    scan = read_scan(samples.pcd(tmp_path / "a.pcd", encoding, xyz, height=5))
    assert_array_equal(scan.xyz, xyz)
    assert scan.finite.sum() == 30
    assert_array_equal(scan.fields["pair"].ravel(), np.arange(80))


@pytest.mark.parametrize(
    ("crs", "version", "units", "height_units"),
    [("EPSG:32633", "1.2", "m", None), ("EPSG:2263", "1.2", "ft", None), ("EPSG:4326", "1.2", "degrees", None),
     ("EPSG:32610+6360", "1.4", "m", "ft")],
)  # fmt: skip
def test_las_units_come_from_the_crs(tmp_path, crs, version, units, height_units):
    scan = read_scan(samples.las(tmp_path / "a.las", crs, version, 3 if version == "1.2" else 7))
    assert (scan.units, scan.height_units) == (units, height_units)


def test_las_colour_of_all_zeros_is_none(tmp_path):
    assert read_scan(samples.las(tmp_path / "a.las", gain=0)).rgb is None


def test_e57_scans_are_joined_by_their_poses(tmp_path):
    path, shift = samples.e57(tmp_path / "a.e57")
    scan = read_scan(path)
    assert_allclose(scan.xyz, XYZ + shift, rtol=0, atol=1e-6)
    assert_array_equal(scan.rgb, RGB)
    assert_array_equal(scan.fields["scan_index"], np.repeat([0, 1], 20))


def test_spherical_e57_keeps_invalid_rows_without_a_position(tmp_path):
    lib = pye57.libe57
    data = {
        "sphericalRange": [2.0, 3, 4],
        "sphericalAzimuth": [np.pi / 2, 0, 0],
        "sphericalElevation": [0, np.pi / 2, 0],
    }
    data = {name: np.array(values, float) for name, values in (data | {"sphericalInvalidState": [0, 0, 2]}).items()}
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        image, buffers = file.image_file, lib.VectorSourceDestBuffer()
        prototype, node = lib.StructureNode(image), lib.StructureNode(image)
        for name, values in data.items():
            prototype.set(name, lib.FloatNode(image, 0.0))
            buffers.append(lib.SourceDestBuffer(image, name, values, 3, True, True))
        points = lib.CompressedVectorNode(image, prototype, lib.VectorNode(image, True))
        node.set("points", points)
        file.data3d.append(node)
        writer = points.writer(buffers)
        writer.write(3)
        writer.close()
    assert_allclose(read_scan(tmp_path / "a.e57").xyz, [[0, 2, 0], [0, 0, 3], [np.nan] * 3], atol=1e-12)


def test_obj_faces_count_from_either_end(tmp_path):
    assert read_scan(samples.obj(tmp_path / "a.obj")).triangles.tolist() == [[0, 1, 2], [0, 2, 3], [39, 38, 37]]


def test_textured_meshes_take_their_colour_from_the_picture(tmp_path):
    picture = Image.fromarray(np.uint8([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [9, 9, 9]]]))
    uv, wanted = [[0.2, 0.8], [0.8, 0.8], [0.2, 0.2]], [[255, 0, 0], [0, 255, 0], [0, 0, 255]]
    visual = trimesh.visual.TextureVisuals(uv, image=picture)
    mesh = trimesh.Trimesh(np.eye(3), [[0, 1, 2]], visual=visual, process=False)
    for name in ("a.glb", "a.obj"):
        mesh.export(tmp_path / name)
        assert read_scan(tmp_path / name).rgb.tolist() == wanted
    next(tmp_path.glob("*.png")).unlink()
    assert read_scan(tmp_path / "a.obj").rgb is None


@pytest.mark.parametrize(
    "array",
    [XYZ.astype(">f4"), XYZ.reshape(5, 8, 3), np.asfortranarray(XYZ), np.rec.fromarrays(XYZ.T, names="X,Y,Z")],
)
def test_npy_of_any_layout(tmp_path, array):
    assert_array_equal(read_scan(samples.npy(tmp_path / "a.npy", array)).xyz, XYZ)


@pytest.mark.parametrize("width", [4, 5, 6])
def test_the_width_of_a_raw_bin_is_found(tmp_path, width):
    rng = np.random.default_rng(0)
    rest = {4: rng.random(600), 5: np.c_[rng.integers(0, 256, 600), np.arange(600) % 32], 6: np.tile(RGB, (15, 1))}
    table = np.c_[rng.normal([0, 0, -1], [9, 9, 0.5], (600, 3)), rest[width]].astype("<f4")
    table.tofile(tmp_path / "a.bin")
    scan = read_scan(tmp_path / "a.bin")
    assert_array_equal(scan.xyz, table[:, :3])
    assert (scan.rgb is not None) == (width == 6)


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array({"xyz": XYZ}), allow_pickle=True)
    with pytest.raises(CorepaintError, match="pickled"):
        read_scan(tmp_path / "a.npy")


def test_compressed_variants_are_refused_by_name(tmp_path):
    with pytest.raises(CorepaintError, match="draco"):
        read_scan(samples.glb(tmp_path / "a.glb", extensionsRequired=["KHR_draco_mesh_compression"]))
    with pytest.raises(CorepaintError, match="compressed splat"):
        read_scan(samples.ply(tmp_path / "a.ply", {"packed_position": np.zeros(3, "i4")}))


def test_a_folder_lists_its_scans_and_nothing_else(tmp_path):
    scans = [
        samples.text(tmp_path / "a.txt"),
        samples.ply(tmp_path / "room2.ply"),
        samples.las(tmp_path / "Room10.LAS"),
    ]
    others = {
        "room2.clicks.csv": "x,y,z,class\n1,2,3,5",
        "my clicks.csv": "x,y,z,class\n1,2,3,chair",
        "classes.csv": "id,name,red,green,blue\n1,wall,1,2,3",
        "tags.csv": "scan,classes\nroom2,chair",
        "notes.txt": "Scanned on 3 May",
        "room2.ply.corepaint": "",
        "._room2.ply": "",
    }
    for name, content in others.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "folder.ply").mkdir()
    assert find_scans(tmp_path) == scans
    assert laspy.read(scans[2]).header.point_count == len(read_scan(scans[2]))
