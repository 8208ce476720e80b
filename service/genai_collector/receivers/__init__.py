"""Receivers take bytes in and give a status out. What they share is in `intake`."""
