"""The next visit as two choices: which known place, if any; and if none, which new one."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hushmove.catalogue import Catalogue
from hushmove.errors import ModelError
from hushmove.history import History
from hushmove.ranker import firsts, returns
from hushmove.ranker.scorer import Scorer
from hushmove.ranker.situation import CONTEXT, Doubles, Situation
from hushmove.visits import Guess

VERSION = 1
INPUTS = {"returns": returns.FEATURES, "explore": CONTEXT, "firsts": firsts.FEATURES, "listed": CONTEXT}
DEFAULTS = {
    "returns": {"ever": 1.0, "last_12": 1.0, "after_here": 1.5, "after_this_hour": 1.0, "here": -1.5},
    "explore": {"one": 1.5, "visits": 1.0, "new_lately": 0.7},
    "firsts": {"distance": -1.5, "beside_own_places": 1.5, "kind_tried": 0.5},
    "listed": {"listed_share": 1.0},
}


@dataclass(frozen=True, eq=False)
class Ranker:
    returns: Scorer
    explore: Scorer
    firsts: Scorer
    listed: Scorer

    @classmethod
    def default(cls) -> Self:
        return cls(**{n: Scorer.by_name(INPUTS[n], len(CONTEXT), DEFAULTS[n]) for n in INPUTS})

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION} | {f.name: getattr(self, f.name).to_json() for f in fields(self)}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            if data["version"] != VERSION:
                raise ModelError("The model's ranker is of a newer format. Upgrade Hushmove.")
            return cls(**{n: Scorer.from_json(data[n], len(INPUTS[n]), len(CONTEXT)) for n in INPUTS})
        except (KeyError, TypeError, ValueError):
            raise ModelError("The model's ranker is damaged.") from None

    def rank(
        self, history: History, catalogue: Catalogue, logits: NDArray[Any] | None, *, top: int, new: bool
    ) -> list[Guess]:
        """The `top` likeliest next places, best first; with `new`, given that it is a first visit."""
        known, scores, named = np.zeros(len(history.ids)), np.zeros(len(catalogue)), 0.5
        unvisited = np.ones(len(catalogue), bool)
        if history.ids:
            now = Situation(history, catalogue)
            context, unvisited = now.context, now.unvisited
            scores += self.firsts(firsts.first_features(now), context)
            named = _softmax(np.append(self.listed(context[:, None], context), 0))[0]
            if not new:
                back = self.returns(returns.return_features(now), context)
                chances = _softmax(np.append(back, self.explore(context[:, None], context)))
                known[now.numbers], named = chances[:-1], named * chances[-1]
        if logits is not None:
            scores += 0.5 * logits
        fresh = np.zeros(len(catalogue))
        if unvisited.any():
            fresh[unvisited] = named * _softmax(scores[unvisited])
        chances = np.append(known, fresh)
        best = [i for i in np.argsort(-chances, kind="stable")[:top] if chances[i] > 0]
        ids = history.ids + catalogue.ids
        return [Guess(ids[i], float(chances[i])) for i in best]


def _softmax(scores: NDArray[Any]) -> Doubles:
    weights = np.exp(scores.astype(np.float64) - scores.max())
    return np.asarray(weights / weights.sum())
