"""Times, amounts and requests in plain words."""

from datetime import datetime, timedelta
from typing import NamedTuple

from hushmove import Prediction, Traffic


class Explanation(NamedTuple):
    title: str
    what_left: str
    server_learned: str = ""
    why: str = ""


MASKED = "A one-time ticket, and numbers hidden under one-time random masks. No place, time or guess."
SEEN = "When you asked, and from which network address"
FULL = Explanation("A full private request", MASKED, f"{SEEN}. Not even how many visits you have.")
STEP = Explanation(
    "A short private request", MASKED, f"{SEEN}. Also that you have made one visit since your last request."
)
COVERED = Explanation(
    "Requests go on a schedule",
    f"{MASKED} Asking sends nothing more.",
    "When each scheduled request came, and from which network address. Not when you asked.",
)
REPEATED = Explanation(
    "Answered from memory", "Nothing. With no new visit, the server's last answer still holds.", "Nothing."
)
NOT_ASKED = Explanation(
    "No request since the app opened", "No place, time or guess. The app calls the server only when you ask."
)


def explain(prediction: Prediction | None, last_request: Traffic | None, covered: bool) -> Explanation:
    if prediction and prediction.source == "device":
        reason = sentence(prediction.fallback_reason or "")
        return Explanation("Answered on this device alone", "No place, time or guess.", why=reason)
    if covered:
        return COVERED
    if prediction:
        return {"full": FULL, "step": STEP, "cache": REPEATED}[prediction.source]
    return Explanation("Your last private request", MASKED, f"{SEEN}.") if last_request else NOT_ASKED


def origin(prediction: Prediction, brief: bool) -> str:
    """Who made an answer, in one line."""
    if prediction.source == "device":
        return "On this device alone" if brief else "On this device alone · tap to see why"
    if brief:
        return "Private answer"
    if prediction.traffic is None:
        return "Private answer · from memory, nothing sent"
    traffic = prediction.traffic
    return f"Private answer · {size(traffic.sent + traffic.received)} in {duration(traffic.seconds)}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}." if text else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(amount: int) -> str:
    if amount < 1000:
        return f"{amount} B"
    return f"{amount / 1e3:.0f} KB" if amount < 999_500 else f"{amount / 1e6:.1f} MB"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def percent(probability: float) -> str:
    if probability < 0.001:
        return "<0.1%"
    return f"{probability:.1%}" if probability < 0.0995 else f"{probability:.0%}"


def moment(time: datetime, now: datetime) -> str:
    """A visit's time on the clock where it was made."""
    age = now.astimezone(time.tzinfo).date() - time.date()
    day = {timedelta(0): "Today", timedelta(1): "Yesterday"}.get(age)
    return f"{day or f'{time:%a} {time.day} {time:%b %Y}'}, {time:%H:%M}"
