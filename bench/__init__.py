"""Benchmarks of genai-collector against its peers. Run `python -m bench --help`."""
