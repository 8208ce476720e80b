"""How many elements a request may hold."""

from .wire import BadData

MAX_ELEMENTS = 1 << 20
MAX_NESTED_ELEMENTS = 1 << 22

TOO_MANY_ITEMS = f"a request holds at most {MAX_ELEMENTS} resources, scopes and items in all"
TOO_MANY_ATTRIBUTES = f"an item holds at most {MAX_ELEMENTS} attributes, events and links in all"
TOO_MANY_NESTED = f"an item, a scope or a resource holds at most {MAX_NESTED_ELEMENTS} elements at all depths"


class Tally:
    """Refuses a request as soon as a count passes its limit."""

    def __init__(self, limit: int, refusal: str) -> None:
        self.left = limit
        self._refusal = refusal

    def add(self, count: int) -> None:
        self.left -= count
        if self.left < 0:
            raise BadData(self._refusal)
