"""What an operator can choose about training."""

from dataclasses import dataclass

from hushmove import InputError
from hushmove.core.plan import LIMITS


@dataclass(frozen=True)
class Settings:
    holdout: float = 0.0
    min_users: int = 3
    epochs: int | None = None
    seed: int = 0
    hidden: int = 128
    history: int | None = None
    zone: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.holdout < 1:
            raise InputError("--holdout is a share of the users: at least 0 and below 1, such as 0.2.")
        _check("--min-users", self.min_users, 1, 1_000_000)
        _check("--epochs", self.most_epochs(1), 1, 10_000)
        _check("--seed", self.seed, 0, 2**63 - 1)
        _check("--hidden", self.hidden, *LIMITS["hidden"])
        _check("--history", self.history_size, 1, self.hidden)

    def most_epochs(self, visits: int) -> int:
        """A large table goes on making tiny gains, so by default its time would outgrow its size."""
        return min(30, max(8, 4_000_000 // visits)) if self.epochs is None else self.epochs

    @property
    def history_size(self) -> int:
        return max(1, self.hidden // 4) if self.history is None else self.history


def _check(option: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InputError(f"{option} must be from {least} to {most:,}.")
