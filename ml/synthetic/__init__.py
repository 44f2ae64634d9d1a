"""Generated rooms, and the simulated scanners that see them."""
