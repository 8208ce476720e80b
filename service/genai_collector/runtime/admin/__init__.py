"""The admin port: metrics, health and live tail."""
