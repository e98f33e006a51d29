"""Features of the places that the user has been to: why go back to this one now?"""

import numpy as np

from hushmove.ranker.scorer import Floats
from hushmove.ranker.situation import Doubles, Situation, log_km

HABITS = (
    "ever",
    "last_3",
    "last_12",
    "last_50",
    "last_day",
    "last_week",
    "last_month",
    "after_here",
    "after_here_lately",
    "after_here_at_this_hour",
    "after_last_two",
    "after_nearby",
    "after_this_kind",
    "after_this_hour",
    "after_this_hour_on_such_a_day",
    "soon_after_leaving",
    "before_here",
    "second_after_here",
    "same_day_as_here",
    "within_2_hours",
    "within_8_hours",
    "first_of_the_day",
    "on_this_weekday",
    "on_the_next_weekday",
)
FACTS = (
    "here",
    "previous",
    "today",
    "yesterday",
    "listed",
    "located",
    "same_kind",
    "visits_since",
    "hours_since",
    "hours_since_first",
    "overdue",
    "distance",
    "near",
    "distance_from_previous",
)
FEATURES = (*HABITS, *(f"{habit}_share" for habit in HABITS), *FACTS)


def return_features(now: Situation) -> Floats:
    """A row for each of FEATURES and a column for each recalled place."""
    habits, facts = _habits(now), _facts(now)
    totals = np.array([now.per_place(habits[name]) for name in HABITS], np.float32)
    shares = np.sqrt(totals / (totals.sum(axis=1, keepdims=True) + 1))
    rest = np.array([facts[name] for name in FACTS], np.float32)
    rest[np.isnan(rest)] = 0
    return np.concatenate([np.log1p(2 * totals) / 2, 2 * shares, rest])


def _habits(now: Situation) -> dict[str, Doubles]:
    """How much each visit or move counts as evidence of each habit."""
    place, from_here = now.place, now.from_here
    fading = np.exp(now.back / -100)
    lately = np.exp(now.back / -25)
    weekend = now.weekday >= 5
    days = np.cumsum(np.diff(now.day, prepend=now.day[:1]) != 0)
    day_with_here = np.bincount(days, place == now.here)[days] > 0
    nearby = np.fmax(1 / (1 + now.squares / 0.3**2), 0)  # fmax turns NaN into 0
    ahead = now.hours_ahead
    earlier = fading * (now.day < now.day[-1])
    return {
        "ever": np.ones(len(place)),
        "last_3": np.exp(now.back / -3),
        "last_12": np.exp(now.back / -12),
        "last_50": np.exp(now.back / -50),
        "last_day": np.exp(now.hours_ago / -24),
        "last_week": np.exp(now.hours_ago / -168),
        "last_month": np.exp(now.hours_ago / -720),
        "after_here": from_here * 1.0,
        "after_here_lately": from_here * lately[1:],
        "after_here_at_this_hour": from_here * now.at_this_hour * fading[1:],
        "after_last_two": from_here[1:] * (place[:-2] == place[-2:][0]) * fading[2:],
        "after_nearby": nearby[place[:-1]] * fading[1:],
        "after_this_kind": _same_kind(now)[place[:-1]] * fading[1:],
        "after_this_hour": now.at_this_hour * fading[1:],
        "after_this_hour_on_such_a_day": now.at_this_hour * (weekend[:-1] == weekend[-1]) * fading[1:],
        "soon_after_leaving": from_here * (now.waits < 0) * fading[1:],
        "before_here": np.append(place[1:] == now.here, False) * fading,
        "second_after_here": from_here[:-1] * fading[2:],
        "same_day_as_here": day_with_here * earlier,
        "within_2_hours": np.exp(ahead / -2) * earlier,
        "within_8_hours": np.exp(ahead / -8) * earlier * (weekend == weekend[-1]),
        "first_of_the_day": (now.day[1:] != now.day[:-1]) * fading[1:],
        "on_this_weekday": (now.weekday == now.weekday[-1]) * earlier,
        "on_the_next_weekday": (now.weekday == (now.weekday[-1] + 1) % 7) * earlier,
    }


def _facts(now: Situation) -> dict[str, Doubles]:
    places = np.arange(len(now.numbers))
    last = np.zeros(len(places), np.int64)
    last[now.place] = np.arange(len(now.place))  # of repeated indices, numpy keeps the last value
    since, known_for = now.hours_ago[last], now.hours_ago[now.first]
    days_since = now.day[-1] - now.day[last]
    return {
        "here": places == now.here,
        "previous": now.back[last] == 1,
        "today": days_since == 0,
        "yesterday": days_since == 1,
        "listed": now.listed * 1.0,
        "located": now.located * 1.0,
        "same_kind": _same_kind(now),
        "visits_since": np.log1p(now.back[last]) / 2,
        "hours_since": np.log1p(since) / 3,
        "hours_since_first": np.log1p(known_for) / 3,
        "overdue": np.log((since + 12) * now.counts / (known_for + 12)),
        "distance": log_km(now.squares) / 2,
        "near": 1 / (1 + now.squares / 0.3**2),
        "distance_from_previous": log_km(now.squares_from(-2)) / 2,
    }


def _same_kind(now: Situation) -> Doubles:
    return np.asarray((now.kinds == now.kinds[now.here]) * (now.kinds > 0), np.float64)
