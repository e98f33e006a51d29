"""The next visit as two choices: which known place, if any; and if none, which new one, if any is listed."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hushmove.catalogue import Catalogue
from hushmove.errors import ModelError
from hushmove.history import History
from hushmove.ranker import advice, firsts, returns
from hushmove.ranker.defaults import DEFAULTS
from hushmove.ranker.scorer import Inputs, Scorer, log_total
from hushmove.ranker.situation import CONTEXT, Doubles, Situation
from hushmove.visits import Guess

VERSION = 1
INPUTS = {
    "returns": Inputs(returns.FEATURES, CONTEXT),
    "firsts": Inputs(firsts.FEATURES, CONTEXT),
    "advised_returns": Inputs(returns.FEATURES + advice.FEATURES, CONTEXT + advice.CONTEXT),
    "advised_firsts": Inputs(firsts.FEATURES + advice.FEATURES, CONTEXT + advice.CONTEXT),
}


class Chances(NamedTuple):
    """What these leave of 1 is the chance of a place that is neither known nor listed."""

    known: Doubles
    """Of going next to each of the history's places."""
    explore: float
    """Of going to none of them."""
    fresh: Doubles
    """Of each catalogue place, given that the next visit is a first."""

    def overall(self, new: bool) -> Doubles:
        """For the history's places, then the catalogue's. Zero marks what must not be guessed."""
        return np.concatenate([self.known * (not new), self.fresh * (1 if new else self.explore)])


@dataclass(frozen=True, eq=False)
class Ranker:
    """`returns` and `firsts` answer alone. The other two add corrections when there are logits."""

    returns: Scorer
    firsts: Scorer
    advised_returns: Scorer
    advised_firsts: Scorer

    @classmethod
    def default(cls) -> Self:
        return cls(**{name: Scorer.by_name(INPUTS[name], *DEFAULTS[name]) for name in INPUTS})

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION} | {name: scorer.to_json() for name, scorer in vars(self).items()}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            if data["version"] > VERSION:
                raise ModelError("The model's ranker is from a later release. Upgrade Hushmove.")
            return cls(**{name: Scorer.from_json(data[name], INPUTS[name]) for name in INPUTS})
        except (KeyError, TypeError, ValueError):
            raise ModelError("The model's ranker is damaged.") from None

    def rank(
        self, history: History, catalogue: Catalogue, logits: NDArray[Any] | None, *, top: int, new: bool
    ) -> list[Guess]:
        """The `top` likeliest next places, best first; with `new`, given that the visit is a first."""
        if history.ids:
            chances = Outlook(self, history, catalogue).chances(logits).overall(new)
        else:
            scores = np.zeros(len(catalogue)) if logits is None else logits
            chances = _choose(scores - log_total(scores))[0]  # an even chance that the place is listed
        known = len(history.ids)
        return [
            Guess(
                history.ids[index] if index < known else catalogue.ids[index - known], float(chances[index])
            )
            for index in _best(chances, top)
        ]


class Outlook:
    """The device's own scores after a history that is not empty."""

    def __init__(self, ranker: Ranker, history: History, catalogue: Catalogue) -> None:
        self._ranker, self._places = ranker, len(history.ids)
        self.now = now = Situation(history, catalogue)
        self.return_features, self.first_features = returns.return_features(now), firsts.first_features(now)
        self.return_scores = ranker.returns(self.return_features, now.context)
        self.first_scores = ranker.firsts(self.first_features, now.context)

    def chances(self, logits: NDArray[Any] | None) -> Chances:
        now, back, fresh = self.now, self.return_scores, self.first_scores
        if logits is not None and len(logits):
            said = advice.Advice(now, fresh, logits)
            back = back + self._ranker.advised_returns(
                said.on_returns(self.return_features, back), said.context
            )
            fresh = fresh + self._ranker.advised_firsts(said.on_firsts(self.first_features), said.context)
        # Places last seen before the recalled visits share as much as the least likely recalled one has.
        scores = np.full(self._places, back.min() - np.log(max(1, self._places - len(back))))
        scores[now.numbers] = back
        return Chances(*_choose(scores), _among(fresh, now.unvisited))


def _choose(scores: NDArray[Any]) -> tuple[Doubles, float]:
    """Each option's probability, and that of "none of these". All are above zero, so all can be guessed."""
    peak = float(scores.max(initial=0))
    weights = np.exp(np.maximum(np.concatenate([scores, [0]], dtype=np.float64) - peak, -200))
    weights /= weights.sum()
    return weights[:-1], float(weights[-1])


def _among(scores: NDArray[Any], allowed: NDArray[np.bool_]) -> Doubles:
    chances = np.zeros(len(scores))
    chances[allowed] = _choose(scores[allowed])[0]
    return chances


def _best(chances: Doubles, top: int) -> list[int]:
    """Indices of the largest values above zero; of equal ones, the first."""
    least = np.partition(chances, -top)[-top] if 0 < top < len(chances) else 0
    near = np.flatnonzero((chances >= least) & (chances > 0))
    return list(near[np.argsort(-chances[near], kind="stable")[:top]])
