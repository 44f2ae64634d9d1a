"""Measurements, which are not tests. See docs/speed.md and docs/quality.md."""
