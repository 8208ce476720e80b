"""The model APIs' own formats, read into the target shape."""
