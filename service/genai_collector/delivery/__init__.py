"""The delivery guarantee, written once for every exporter: acknowledged means delivered or synced to disk."""
