"""Files: scans, lists, saved work and exports."""

from annotator.io.scans import SCAN_SUFFIXES, find_scans, read_scan

__all__ = ["SCAN_SUFFIXES", "find_scans", "read_scan"]
