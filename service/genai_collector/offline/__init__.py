"""The processors over files, with no service."""
