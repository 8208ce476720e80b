"""Gets data to an exporter: the policy, which does no I/O, and the code that runs it."""
