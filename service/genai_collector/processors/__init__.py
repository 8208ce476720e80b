"""Processors edit a batch in place. They are synchronous, and run on one thread."""
