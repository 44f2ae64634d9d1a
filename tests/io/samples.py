"""Small files of every format, written without the product's own writers."""

import json
import struct

import laspy
import lzf
import numpy as np
import pye57

from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from annotator.model.frame import Frame
from annotator.model.result import Result

_RNG = np.random.default_rng(1)
XYZ = _RNG.integers(-2000, 2000, (40, 3)) / 8
"""Exact in float32, in three decimals and on LAS's grid."""
RGB = _RNG.integers(0, 256, (40, 3)).astype("u1")
PLY_TYPES = {"i1": "char", "u1": "uchar", "u2": "ushort", "i4": "int", "f4": "float", "f8": "double"}


def columns(names, table, dtype=None):
    return dict(zip(names.split(), np.asarray(table, dtype).T, strict=True))


def points():
    return columns("x y z", XYZ, "f4") | columns("red green blue", RGB)


def ply(path, vertex=None, faces=(), encoding="binary_little_endian", faces_first=False, comments=()):
    vertex = vertex or points()
    order = ">" if "big" in encoding else "<"
    if encoding == "ascii":
        rows = zip(*(values.tolist() for values in vertex.values()), strict=True)
        bodies = [
            "".join(" ".join(map(str, row)) + "\n" for row in rows).encode(),
            "".join(" ".join(map(str, [len(face), *face, 7])) + "\n" for face in faces).encode(),
        ]
    else:
        table = np.rec.fromarrays([values.astype(values.dtype.newbyteorder(order)) for values in vertex.values()])
        bodies = [table.tobytes(), b"".join(struct.pack(f"{order}B{len(f)}iB", len(f), *f, 7) for f in faces)]
    heads = [
        [f"element vertex {len(next(iter(vertex.values())))}"]
        + [f"property {PLY_TYPES[values.dtype.str[1:]]} {name}" for name, values in vertex.items()],
        [f"element face {len(faces)}", "property list uchar int vertex_indices", "property uchar material"],
    ]
    step = -1 if faces_first else 1
    lines = ["ply", f"format {encoding} 1.0", *comments, *(line for head in heads[::step] for line in head)]
    path.write_bytes("\n".join([*lines, "end_header\n"]).encode() + b"".join(bodies[::step]))
    return path


def pcd(path, encoding="binary", xyz=XYZ, height=1):
    packed = (RGB.astype("<u4") @ np.array([65536, 256, 1], "<u4")).astype("<u4")
    pair = np.arange(2 * len(xyz), dtype="<i2").reshape(-1, 2)
    parts = [*xyz.T.astype("<f4"), packed, pair]
    if encoding == "ascii":
        body = "".join(f"{x} {y} {z} {c} {a} {b}\n" for (x, y, z), c, (a, b) in zip(xyz, packed, pair, strict=True))
        body = body.encode()
    elif encoding == "binary":
        body = b"".join(part[row].tobytes() for row in range(len(xyz)) for part in parts)
    else:
        plain = b"".join(part.tobytes() for part in parts)
        packed_body = lzf.compress(plain, 2 * len(plain))
        body = struct.pack("<II", len(packed_body), len(plain)) + packed_body
    head = (
        "# .PCD v0.7\nVERSION .7\nFIELDS x y z rgb pair\nSIZE 4 4 4 4 2\nTYPE F F F F I\nCOUNT 1 1 1 1 2\n"
        f"WIDTH {len(xyz) // height}\nHEIGHT {height}\nVIEWPOINT 1 2 3 1 0 0 0\nPOINTS {len(xyz)}\nDATA {encoding}\n"
    )
    path.write_bytes(head.encode() + body)
    return path


def las(path, crs=None, version="1.2", point_format=3, gain=257, xyz=XYZ):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.scales, header.offsets = [0.001] * 3, np.floor(xyz.min(axis=0))
    header.add_extra_dim(laspy.ExtraBytesParams("range", "f4"))
    if crs:
        import pyproj

        header.add_crs(pyproj.CRS(crs))
    data = laspy.LasData(header)
    data.x, data.y, data.z = xyz.T
    data.red, data.green, data.blue = RGB.T.astype("u2") * gain
    data.classification, data.gps_time, data.range = np.arange(40) % 7, np.arange(40) / 3, np.arange(40) / 2
    data.write(path)
    return path


def e57(path):
    """Two scans, the second turned a quarter about z and moved."""
    shift = np.array([500_000.0, 4_000_000, 10])
    x, y, z = (XYZ[20:]).T
    with pye57.E57(str(path), "w") as file:
        for xyz, rgb, turn in (
            (XYZ[:20], RGB[:20], [1, 0, 0, 0]),
            (np.c_[y, -x, z], RGB[20:], [0.5**0.5, 0, 0, 0.5**0.5]),
        ):
            data = columns("cartesianX cartesianY cartesianZ", xyz) | columns("colorRed colorGreen colorBlue", rgb)
            file.write_scan_raw(data, rotation=np.array(turn, float), translation=shift)
    return path, shift


def glb(path, mode=0, **more):
    """Points, or with mode 4 triangles, under a node that moves them up by one."""
    position = (XYZ - [0, 1, 0]).astype("<f4")
    parts = [position.tobytes(), np.c_[RGB, np.full(40, 255, "u1")].tobytes(), np.arange(6, dtype="<u4").tobytes()]
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    primitive = {"attributes": {"POSITION": 0, "COLOR_0": 1}, "mode": mode} | ({"indices": 2} if mode else {})
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "translation": [0, 1, 0]}],
        "meshes": [{"primitives": [primitive]}],
        "buffers": [{"byteLength": starts[-1]}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": at, "byteLength": len(p)} for at, p in zip(starts, parts, strict=False)
        ],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 40, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5121, "count": 40, "type": "VEC4", "normalized": True},
            {"bufferView": 2, "componentType": 5125, "count": 6, "type": "SCALAR"},
        ],
    } | more
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", starts[-1], b"BIN") + b"".join(parts)
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path


def text(path, head="", separator=" ", table=None):
    table = np.c_[XYZ, RGB] if table is None else table
    path.write_text(head + "".join(separator.join(f"{v:.10g}" for v in row) + "\n" for row in table), "utf-8")
    return path


def obj(path):
    lines = [f"v {x} {y} {z} {r} {g} {b}" for x, y, z, r, g, b in np.c_[XYZ, RGB / 255]]
    path.write_text("\n".join([*lines, "vt 0 0", "f 1/1 2/1 3/1 4/1", "f -1/1 -2/1 -3/1"]))
    return path


def npy(path, array=None):
    np.save(path, np.c_[XYZ, RGB] if array is None else array)
    return path


FACES = [[0, 1, 2, 3], [4, 5, 6]]
COLOURED = {
    "little.ply": lambda path: ply(path, faces=FACES),
    "big.ply": lambda path: ply(path, faces=FACES, encoding="binary_big_endian", faces_first=True),
    "text.ply": lambda path: ply(path, faces=FACES, encoding="ascii", faces_first=True),
    "binary.pcd": pcd,
    "text.pcd": lambda path: pcd(path, "ascii"),
    "compressed.pcd": lambda path: pcd(path, "binary_compressed"),
    "sixteen.las": las,
    "eight.laz": lambda path: las(path, version="1.4", point_format=7, gain=1),
    "points.glb": glb,
    "mesh.glb": lambda path: glb(path, 4),
    "bare.xyz": text,
    "named.CSV": lambda path: text(path, "X,Y,Z,R,G,B\n", ","),
    "counted.pts": lambda path: text(path, "40\n", table=np.c_[XYZ, RGB[::-1, 0], RGB]),
    "mesh.obj": obj,
    "rows.npy": npy,
}
"""Writers of files that all hold `XYZ` and `RGB`."""


def result(semantic, instance):
    count = len(semantic)
    rng = np.random.default_rng(2)
    normal = np.tile(np.float32([0, 0, 1]), (count, 1))
    confidence = rng.random(count, "f4")
    levels = rng.integers(0, 5, count)
    return Result(np.array(semantic), np.array(instance), confidence, levels, levels * 2, np.arange(count) // 3, normal)


SEMANTIC = np.repeat([0, 1, 2, 5, 7, 5, 40, 5], 5)
INSTANCE = np.repeat([0, 0, 0, 3, 4, 9, 12, 0], 5)


def labelled(path, classes=None, semantic=SEMANTIC, instance=INSTANCE, frame=None):
    """The arguments of `export` that follow the path."""
    return read_scan(path), frame or Frame(), classes or read_classes("scannet"), result(semantic, instance)
