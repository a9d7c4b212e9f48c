"""When an op's turn is over. Only searching counts against it."""

from __future__ import annotations

import time

from tensorfuzz.engine.search import Search

# A turn that has judged nothing yet goes on for up to this many draws.
_DRAWS_TO_GET_GOING = 8
# A draw this slow has met a late import or a restart. A turn is given back the time for one.
_STALL_SECONDS = 0.5


class Turn:
    def __init__(self, search: Search, seconds: float) -> None:
        self._search, self._seconds, self._began = search, seconds, time.monotonic()
        self._searched = self._stall = 0.0

    def is_over(self) -> bool:
        """To be asked after each draw."""
        search, now, before = self._search, time.monotonic(), self._searched
        # An op that has failed once is the likeliest to fail again, so it keeps its time.
        self._searched = now - self._began - search.triage.seconds
        if (draw := self._searched - before) > _STALL_SECONDS:
            self._stall = max(self._stall, min(draw, self._seconds))
        going = search.tally.cases > 0 or search.tally.draws >= _DRAWS_TO_GET_GOING
        late = search.triage.deadline is not None and now > search.triage.deadline
        return going and (late or self._searched > self._seconds + self._stall)
