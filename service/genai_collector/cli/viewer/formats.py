"""Times, counts and amounts as people read them."""

import re
import time
from datetime import datetime, timedelta

_AGO = re.compile(r"(\d+(?:\.\d+)?) ?(s|m|h|d|w)")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def moment(nanoseconds: int) -> str:
    """In local time."""
    return (
        datetime.fromtimestamp(nanoseconds // 10**9).strftime("%Y-%m-%d %H:%M:%S")
        if nanoseconds
        else "no time"
    )


def duration(nanoseconds: int) -> str:
    seconds = max(nanoseconds, 0) / 1e9
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.00995 or not seconds else f"{seconds * 1000:.1f} ms"
    return f"{seconds:.2f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def dollars(amount: float) -> str:
    if not amount:
        return ""
    if amount < 0.00005:
        return "<$0.0001"
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def parse_since(text: str) -> int:
    """Unix nanoseconds. Raises ValueError."""
    text = text.strip().lower()
    if ago := _AGO.fullmatch(text):
        seconds = time.time() - float(ago[1]) * _SECONDS[ago[2]]
    elif text in ("today", "yesterday"):
        day = datetime.now() - timedelta(days=text == "yesterday")
        seconds = day.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    else:
        try:
            seconds = datetime.fromisoformat(text.upper()).timestamp()
        except ValueError, OverflowError:
            raise ValueError("expected a time such as 90m, 2d, yesterday or 2027-01-31T14:00") from None
    return int(min(max(seconds, 0), 9e9) * 1e9)
