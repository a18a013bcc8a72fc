"""Counts and times, as messages give them."""


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{count} {noun if count == 1 else plural}"


def clock_text(seconds: float) -> str:
    """As 1:02.50 or 1:00:02.50, which --start accepts."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{hours}:{hundredths / 100:05.2f}"
