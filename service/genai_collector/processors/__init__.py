"""Processors edit, hold or drop the data of a pipeline."""
