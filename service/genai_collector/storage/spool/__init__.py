"""Where a processor holds data: `DATA_DIR/held/<processor>/<pipeline>.v1`, a SQLite file that workers share."""
