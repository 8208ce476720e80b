"""How a consumer says no."""


class RetryableError(Exception):
    """The data could be neither delivered nor stored, and the sender should try again."""


class PermanentError(Exception):
    """The request is refused, and would be again. The message quotes none of its data."""
