"""From clicks to classes."""
