"""TLS, listeners and proxies, which components share."""
