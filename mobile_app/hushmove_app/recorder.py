"""Live fixes, stored as visits."""

from datetime import timedelta

from hushmove import Client, Fix, VisitFinder

SAME_STAY = timedelta(hours=12)


class Recorder:
    def __init__(self, client: Client) -> None:
        self.catalogue = client.places
        self._client = client
        self._finder = VisitFinder(self.catalogue, client.personal_places())
        # After a restart or a check-in, the first stay found may be one that is stored already.
        self._stored = client.visits(1)

    def feed(self, fix: Fix) -> bool:
        """Whether the fix completed a new visit."""
        visit = self._finder.feed(fix)
        if visit is None:
            return False
        stored, self._stored = self._stored, []
        if any(last.place == visit.place and visit.time - last.time < SAME_STAY for last in stored):
            return False
        return self._client.add(visit) > 0
