"""Running the service: the data folder, wiring, workers and shutdown."""
