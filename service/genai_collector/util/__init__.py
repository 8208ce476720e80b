"""Small helpers that know nothing of telemetry."""
