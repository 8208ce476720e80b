"""How a consumer says no."""


class RetryableError(Exception):
    """The data could be neither delivered nor stored, and the sender should try again."""
