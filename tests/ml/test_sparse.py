"""The sparse convolutions against torch's dense ones, in output and gradients."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from ml.sparse.backends import lattice_of
from ml.sparse.unet import UNet

SIDE = 16


@pytest.fixture(params=[0.03, 0.6])
def coordinates(request):
    rng = np.random.default_rng(0)
    return rng.permutation(np.argwhere(rng.random((SIDE,) * 3) < request.param))


def parents(coordinates):
    return np.unique(coordinates >> 1, axis=0)


def dense(features, coordinates):
    grid = features.new_zeros(SIDE, SIDE, SIDE, features.shape[1]).index_put(
        tuple(torch.from_numpy(coordinates.T)), features
    )
    return grid.permute(3, 0, 1, 2)[None]


def sample(grid, coordinates):
    return grid[0].permute(1, 2, 3, 0)[tuple(coordinates.T)]


def dense_submanifold(features, weight, coordinates):
    kernel = weight.view(3, 3, 3, features.shape[1], -1).permute(4, 3, 0, 1, 2)
    return sample(functional.conv3d(dense(features, coordinates), kernel, padding=1), coordinates)


def dense_down(features, weight, coordinates):
    kernel = weight.view(2, 2, 2, features.shape[1], -1).permute(4, 3, 0, 1, 2)
    return sample(functional.conv3d(dense(features, coordinates), kernel, stride=2), parents(coordinates))


def dense_up(features, weight, coordinates):
    kernel = weight.view(len(weight), 2, 2, 2, -1).permute(0, 4, 1, 2, 3)
    return sample(functional.conv_transpose3d(dense(features, parents(coordinates)), kernel, stride=2), coordinates)


def random(*shape):
    return torch.randn(
        *shape, dtype=torch.float64, generator=torch.Generator().manual_seed(sum(shape))
    ).requires_grad_()


def assert_same(found, wanted, inputs, **tolerance):
    torch.testing.assert_close(found, wanted, **tolerance)
    pull = random(*found.shape).detach()
    torch.testing.assert_close(
        torch.autograd.grad(found, inputs, pull), torch.autograd.grad(wanted, inputs, pull), **tolerance
    )


class DenseLattice:
    def __init__(self, coordinates):
        self.levels = [coordinates, parents(coordinates), parents(parents(coordinates))]

    def submanifold(self, features, weight, level):
        return dense_submanifold(features, weight, self.levels[level])

    def down(self, features, weight, level):
        return dense_down(features, weight, self.levels[level])

    def up(self, features, weight, level):
        return dense_up(features, weight, self.levels[level])


@pytest.mark.parametrize(("name", "rows", "columns"), [("submanifold", 27, 1), ("down", 8, 1), ("up", 1, 8)])
def test_each_convolution(coordinates, name, rows, columns):
    count = len(parents(coordinates) if name == "up" else coordinates)
    inputs = random(count, 20), random(rows * 20, columns * 5)  # wide enough to be gathered in several chunks
    lattices = lattice_of(coordinates, 2, "cpu"), DenseLattice(coordinates)
    assert_same(*(getattr(lattice, name)(*inputs, 0) for lattice in lattices), inputs)


def test_single_precision_agrees_with_double(coordinates):
    inputs, lattice = (random(len(coordinates), 20), random(27 * 20, 5)), lattice_of(coordinates, 1, "cpu")
    found = lattice.submanifold(*(tensor.float() for tensor in inputs), 0).double()
    assert_same(found, dense_submanifold(*inputs, coordinates), inputs, atol=1e-3, rtol=1e-4)


def compare_unets(coordinates, lattice, other):
    torch.manual_seed(0)
    network, features = UNet(2, (4, 6, 8), blocks=2).double(), random(len(coordinates), 2)
    assert_same(network(features, lattice), network(features, other), [features, *network.parameters()])


def test_whole_unet(coordinates):
    compare_unets(coordinates, lattice_of(coordinates, 3, "cpu"), DenseLattice(coordinates))


@pytest.mark.filterwarnings("ignore")
def test_minkowski_engine_agrees(coordinates):
    pytest.importorskip("MinkowskiEngine")
    compare_unets(coordinates, *(lattice_of(coordinates, 3, "cpu", name) for name in ("minkowski", "torch")))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(coordinates):
    network, features = UNet(2, (4, 6, 8)).double(), random(len(coordinates), 2)
    wanted = network(features, lattice_of(coordinates, 3, "cpu"))
    found = network.cuda()(features.cuda(), lattice_of(coordinates, 3, "cuda"))
    assert_same(found.cpu(), wanted, [features])
