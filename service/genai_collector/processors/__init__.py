"""Processors edit a batch in place. They are synchronous, and each instance runs on one thread."""
