"""Corepaint: label 3D scans with a few clicks."""
