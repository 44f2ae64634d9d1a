"""Learning from a user's scans."""
