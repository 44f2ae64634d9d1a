"""Scans, classes and what the user did to them. Numpy only."""
