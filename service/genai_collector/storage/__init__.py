"""The files that hold acknowledged data."""
