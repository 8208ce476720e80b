"""Running the service: the graph of components, reload, workers and shutdown."""
