"""The sparse convolutions against torch's dense ones, in output and gradients."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from ml.sparse import unet
from ml.sparse.convolution import down, submanifold, up
from ml.sparse.lattice import pyramid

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


def assert_same(found, wanted, inputs):
    torch.testing.assert_close(found, wanted)
    pull = random(*found.shape).detach()
    torch.testing.assert_close(torch.autograd.grad(found, inputs, pull), torch.autograd.grad(wanted, inputs, pull))


def test_submanifold_convolution(coordinates):
    inputs = random(len(coordinates), 20), random(27 * 20, 5)  # wide enough to be gathered in several chunks
    assert_same(submanifold(*inputs, pyramid(coordinates, 1)[0]), dense_submanifold(*inputs, coordinates), inputs)


def test_strided_convolution(coordinates):
    fine, coarse = pyramid(coordinates, 2)
    inputs = random(len(fine), 3), random(8 * 3, 5)
    assert_same(down(*inputs, fine, len(coarse)), dense_down(*inputs, coordinates), inputs)


def test_transposed_convolution(coordinates):
    fine, coarse = pyramid(coordinates, 2)
    inputs = random(len(coarse), 3), random(3, 8 * 5)
    assert_same(up(*inputs, fine), dense_up(*inputs, coordinates), inputs)


def test_whole_unet(coordinates, monkeypatch):
    torch.manual_seed(0)
    network, features = unet.UNet(2, (4, 6, 8)).double(), random(len(coordinates), 2)
    found = network(features, pyramid(coordinates, 3))
    monkeypatch.setattr(unet, "submanifold", dense_submanifold)
    monkeypatch.setattr(unet, "down", lambda features, weight, level, _: dense_down(features, weight, level))
    monkeypatch.setattr(unet, "up", dense_up)
    wanted = network(features, [coordinates, parents(coordinates), parents(parents(coordinates))])
    assert_same(found, wanted, [features, *network.parameters()])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(coordinates):
    network, features = unet.UNet(2, (4, 6, 8)).double(), random(len(coordinates), 2)
    wanted = network(features, pyramid(coordinates, 3))
    found = network.cuda()(features.cuda(), pyramid(coordinates, 3, "cuda"))
    assert_same(found.cpu(), wanted, [features])
