"""Connectors take the data of one pipeline and feed it to others."""
