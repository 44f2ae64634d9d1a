"""The three heavy algorithms, each against its peer."""

from importlib.util import find_spec

import numpy as np
import torch

from ml.backbone import PAPER, to_voxels
from ml.geometry.surface import thin
from ml.instances.bfs import bfs_clusters
from ml.instances.influence import strongest_influence
from ml.sparse.backends import lattice_of
from ml.sparse.unet import UNet
from tests.benchmarks.timing import in_turn, report


def unet(room):
    voxels = to_voxels(thin(room.xyz, room.rgb, PAPER.cell)[0], PAPER)
    network, features = UNet(16, PAPER.widths, PAPER.blocks), torch.from_numpy(voxels.features)
    backends = ["torch", "minkowski"][: 1 + bool(find_spec("MinkowskiEngine"))]

    def run(backend, training):
        with torch.set_grad_enabled(training):
            output = network(features, lattice_of(voxels.coordinates, network.depth, "cpu", backend))
        if training:
            output[:, 0].sum().backward()

    for training, title in enumerate(("inference", "training step")):
        times = in_turn(3, *(lambda b=backend, t=training: run(b, bool(t)) for backend in backends))
        report(f"Paper-size U-Net, {len(features):,} voxels, {title}", *times, name="MinkowskiEngine")


def clustering(room, radius=0.05):
    calls = [lambda: bfs_clusters(room.xyz, radius)]
    if find_spec("open3d"):
        import open3d

        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(room.xyz.astype(float)))
        calls.append(lambda: cloud.cluster_dbscan(radius, 1))
    report("Algorithm 1 at 5 cm", *in_turn(3, *calls), name="Open3D")


def influence(session, epsilon=0.05):
    """On the shifted points of the class with the most objects."""
    result, points = session.result(), session.method.cloud.points + session.method.analyse().offset
    inside = result.semantic == np.bincount([entry.class_id for entry in session.objects()]).argmax()
    core, boundary = points[inside & (result.core > 0)], points[inside & (result.core == 0)]
    cluster = np.unique(result.core[inside & (result.core > 0)], return_inverse=True)[1]

    def all_pairs():
        members = [torch.from_numpy(core[cluster == k]) for k in range(cluster.max() + 1)]
        sums = [
            torch.stack(
                [(-torch.cdist(part, m).square() / (2 * epsilon**2)).logsumexp(1) - np.log(len(m)) for m in members]
            )
            for part in torch.from_numpy(boundary).split(512)
        ]
        return torch.cat(sums, dim=1).argmax(dim=0).numpy()

    def ours():
        return strongest_influence(core, cluster, boundary, epsilon)

    agreement = np.mean(ours() == all_pairs())
    report(
        f"Influence, {len(core):,} x {len(boundary):,}, {agreement:.2%} alike",
        *in_turn(3, ours, all_pairs),
        name="all pairs",
    )
