"""Sparse convolution and the U-Net over it."""
