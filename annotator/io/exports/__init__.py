"""The writers behind `annotator.io.export`."""
