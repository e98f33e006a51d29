"""All the checks, in the order in which they are reported."""

from collections.abc import Iterator

from hushmove_server.model import Model
from hushmove_tools.audit.finding import Finding
from hushmove_tools.audit.guessing import check_histories, check_models, check_nearest_embedding
from hushmove_tools.audit.lengths import check_lengths
from hushmove_tools.audit.live import check_daemons
from hushmove_tools.audit.requests import Subject
from hushmove_tools.audit.reuse import check_reuse
from hushmove_tools.audit.seeds import check_seeds
from hushmove_tools.audit.uniformity import check_uniformity

CHECKS = (
    check_lengths,
    check_uniformity,
    check_reuse,
    check_histories,
    check_models,
    check_nearest_embedding,
    check_seeds,
    check_daemons,
)


def audit(model: Model) -> Iterator[Finding]:
    """Yields each finding as it is made. No other thread may use Hushmove meanwhile."""
    subject = Subject(model)
    for check in CHECKS:
        yield from check(subject)
