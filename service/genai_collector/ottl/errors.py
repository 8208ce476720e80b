"""What can go wrong with a statement, at start-up and on data."""


class InvalidStatement(ValueError):
    def __init__(self, problem: str, position: int | None = None) -> None:
        super().__init__(problem if position is None else f"{problem}, at character {position + 1}")


class EvaluationError(ValueError):
    """Its message quotes no data."""


# What Python raises where the Go Collector's functions return an error.
FAILURES = (ValueError, ArithmeticError, RecursionError, LookupError, TypeError)
