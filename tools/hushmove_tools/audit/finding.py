"""What one check concludes."""

from dataclasses import dataclass

_NAMED = 3


@dataclass(frozen=True)
class Finding:
    """`detail` is what was measured. It names fields of the protocol, and never their values."""

    check: str
    claim: str
    holds: bool
    detail: str


def some_of(names: list[str]) -> str:
    """Enough of a long list to start looking."""
    rest = f"; and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return "; ".join(names[:_NAMED]) + rest
