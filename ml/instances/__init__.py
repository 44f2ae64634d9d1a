"""From classes to objects."""
