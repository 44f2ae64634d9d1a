"""Vertex colours from a mesh's texture."""

import numpy as np
from PIL import Image


def texture_colours(image: Image.Image, uv: np.ndarray) -> np.ndarray:
    """(N, 3) uint8 at texture coordinates whose origin is the picture's lower left corner."""
    pixels = np.asarray(image.convert("RGB"))
    uv = np.nan_to_num(uv, posinf=0, neginf=0)
    u, v = np.where((uv >= 0) & (uv <= 1), uv, uv % 1).T
    rows = ((1 - v) * image.height).astype(int).clip(0, image.height - 1)
    return pixels[rows, (u * image.width).astype(int).clip(0, image.width - 1)]
