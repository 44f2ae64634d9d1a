"""Voxels, neighbours, normals and supervoxels."""
