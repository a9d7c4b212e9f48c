"""Which job holds which framework. An import takes seconds and hundreds of megabytes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tensorfuzz.model.target import Target

# A further process for a framework must promise this many times the seconds that it takes to start.
_PAYBACK = 4


class Demand(NamedTuple):
    """What a host has for a job that is free now."""

    # How much it has been served. The least goes first.
    clock: float
    # About how many seconds of work are left.
    backlog: float


class Placement:
    def __init__(self, hosts: Sequence[Target], jobs: Sequence[str]) -> None:
        """Deal the hosts out, so that each is in as few jobs as keeps all of those busy."""
        # Most recently used last.
        self.held: dict[str, list[Target]] = {job: [] for job in jobs}
        for number in range(max(len(hosts), len(jobs)) if hosts else 0):
            self.held[jobs[number % len(jobs)]].append(hosts[number % len(hosts)])
        self._hosts = len(hosts)
        self.start_seconds: dict[Target, float] = {}
        self._adopted: dict[Target, float] = {}

    @property
    def limit(self) -> int:
        """How many frameworks one job may hold."""
        return math.ceil(self._hosts / max(len(self.held), 1)) + 1

    def _holders(self, host: Target) -> int:
        return sum(host in hosts for hosts in self.held.values())

    def choose(self, job: str, demands: Mapping[Target, Demand], now: float) -> Target | None:
        """The host whose task this job should take next, if any."""
        held = self.held.setdefault(job, [])
        ordered = sorted(demands, key=lambda host: demands[host].clock)
        own = next((host for host in ordered if host in held), None)
        for host in ordered:
            lead = None if own is None else demands[own].clock - demands[host].clock
            if host == own or self._is_worth_adopting(host, demands[host], lead, now):
                break
        else:
            return None
        if host not in held:
            self._adopted[host] = now
        held[:] = [other for other in held if other != host] + [host]
        while len(held) > self.limit:
            shared = (other for other in held[:-1] if self._holders(other) > 1)
            held.remove(next(shared, held[0]))
        return host

    def _is_worth_adopting(
        self, host: Target, demand: Demand, lead: float | None, now: float
    ) -> bool:
        """`lead` is how far the job's own hosts are ahead, or None if they have no work."""
        holders, price = self._holders(host), _PAYBACK * self.start_seconds.get(host, 1.0)
        if not holders:
            return True
        if demand.backlog < price * holders:
            return False
        # One job at a time, or all would rush to the same host.
        return lead is None or (lead > price and now > self._adopted.get(host, 0.0) + 2 * price)
