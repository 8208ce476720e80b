"""The rules that bring messages to the target shape."""
