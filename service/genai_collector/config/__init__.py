"""From a YAML file or command-line options to checked settings."""
