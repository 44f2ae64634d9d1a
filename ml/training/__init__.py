"""Fitting the bundled model to generated rooms."""
