"""One module a group of rows. Each has `run(plan)`, which yields its tables."""
