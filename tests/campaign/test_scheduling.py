"""The agenda and the placement, driven by made-up results on a made-up clock."""

from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from tensorfuzz.campaign import turn
from tensorfuzz.campaign.agenda import Agenda, Pair
from tensorfuzz.campaign.batches import Batch, BatchResult
from tensorfuzz.campaign.behaviours import Behaviours, novelty
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.placement import Demand, Placement
from tensorfuzz.engine.generator import Trial
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Passed, Unsupported
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz_strategies.numerics import FLOATING

FAST, SLOW = Target("torch"), Target("jax")


def simulate(tmp_path, ops, targets, cost, behaviours=lambda batch: 0, **chosen):
    """The batches that one job gets, each with the seconds that it took."""
    options = Options(corpus=tmp_path, upstream=False, **chosen)
    pairs = [Pair(op, target, ("float32",)) for op in ops for target in targets]
    agenda = Agenda(pairs, options, Ledger(options, lambda run, failed: None), jobs=1)
    left, history = options.seconds, []
    while demands := agenda.demands(left):
        batch = agenda.take(min(demands, key=demands.get), left)
        tally = Tally(draws=4, seconds=cost(batch))
        agenda.finished(batch, BatchResult(tally, [], set(), behaviours(batch), "1"))
        left -= tally.seconds
        history.append((batch, tally.seconds))
    return history


def test_a_slow_target_does_not_starve_a_fast_one(tmp_path):
    ops = [f"op{number}" for number in range(300)]
    history = simulate(tmp_path, ops, [SLOW, FAST], lambda b: 2.0 if b.target == SLOW else 0.05)
    turns = {t: [batch.op for batch, _ in history if batch.target == t] for t in (FAST, SLOW)}
    # Every op has its first turn before any has its second.
    assert sorted(turns[FAST][:300]) == sorted(ops)
    assert 10 < len(turns[SLOW]) == len(set(turns[SLOW]))


@pytest.mark.parametrize(("target", "share"), [(Target("jax", "jit"), 0.5), (SLOW, 0.05)])
def test_programs_get_their_share_of_a_targets_time(tmp_path, target, share):
    ops = ["program", *(f"op{number}" for number in range(30))]
    history = simulate(tmp_path, ops, [target], lambda batch: 1.0, seconds=600)
    assert sum(b.op == "program" for b, _ in history) == pytest.approx(600 * share, abs=2)


def test_under_examples_programs_come_after_the_ops(tmp_path):
    history = simulate(tmp_path, ["program", "a", "b"], [SLOW], lambda batch: 1.0, examples=50)
    assert [batch.op == "program" for batch, _ in history] == [False] * 4 + [True] * 2


def test_the_seed_and_the_target_shuffle_the_first_turns(tmp_path):
    def order(seed, target):
        ops = [f"op{number}" for number in range(50)]
        history = simulate(tmp_path, ops, [target], lambda batch: 6.0, seed=seed)
        return [batch.op for batch, _ in history]

    assert order(1, FAST) == order(1, FAST) != order(2, FAST)
    assert order(1, FAST) != order(1, SLOW)


def test_time_goes_where_new_behaviour_appears(tmp_path):
    def behaviours(batch):
        return 0xF << 4 * batch.number if batch.op == "lively" else 1

    history = simulate(tmp_path, ["lively", "dull"], [FAST], lambda b: 1.0, behaviours, seconds=600)
    turns = Counter(batch.op for batch, _ in history)
    assert 5 * turns["dull"] < turns["lively"] < 10 * turns["dull"]


def test_under_examples_eager_goes_before_the_modes_that_share_its_findings(tmp_path):
    jit = Target("jax", "jit")
    history = simulate(tmp_path, ["op"], [jit, SLOW], lambda batch: 1.0, examples=50)
    batches = [(batch.target, batch.number, batch.draws) for batch, _ in history]
    assert batches == [(SLOW, 0, 40), (SLOW, 1, 10), (jit, 0, 40), (jit, 1, 10)]


def bits(size=4, dtype="float32", layout="contiguous", verdict=None):
    seen = Behaviours()
    case = Case.of("op", {"x": Tensor(np.zeros(size, dtype), layout)})
    seen(Trial(case, None), verdict or Passed())
    return seen.bits


@pytest.mark.parametrize(
    "change", [{"size": 500}, {"dtype": "int8"}, {"layout": "sliced"}, {"verdict": Passed(0.6)}]
)
def test_what_counts_as_new_behaviour(change):
    assert novelty(bits(), bits(**change)) > 0
    assert novelty(bits() | bits(**change), bits(**change)) == 0


def test_a_like_case_or_one_not_judged_is_nothing_new():
    assert novelty(bits(), bits(size=5, verdict=Passed(0.01))) == 0
    assert novelty(bits(), bits(size=500, verdict=Unsupported("no"))) == 0


HOSTS = [Target(f"backend{number}") for number in range(7)]


def test_each_framework_starts_in_one_job_until_there_are_more_jobs_than_frameworks():
    assert sorted(sum(Placement(HOSTS, ["a", "b"]).held.values(), [])) == HOSTS  # noqa: RUF017
    assert [len(held) for held in Placement(HOSTS[:2], list("abcde")).held.values()] == [1] * 5


def test_a_job_imports_another_framework_only_where_that_pays():
    mine, theirs = HOSTS[:2]
    placement = Placement([mine, theirs], ["a", "b"])
    placement.start_seconds[theirs] = 7.0
    assert placement.choose("a", {mine: Demand(5, 900), theirs: Demand(0, 900)}, 99) == mine
    assert placement.choose("a", {theirs: Demand(0, 3)}, 99) is None
    assert placement.choose("a", {mine: Demand(60, 900), theirs: Demand(0, 900)}, 99) == theirs


def test_the_frameworks_of_a_job_are_bounded_and_those_of_a_lost_job_are_taken_over():
    placement = Placement(HOSTS, list("abcdefg"))
    for now, host in enumerate(HOSTS):
        assert placement.choose("a", {host: Demand(0, 900)}, now) == host
        assert len(placement.held["a"]) <= 2
    del placement.held["b"]
    assert placement.choose("c", {HOSTS[1]: Demand(0, 0)}, 99) == HOSTS[1]


@pytest.mark.parametrize(
    ("moments", "shrinking", "over"),
    [
        ([0.4, 0.8, 1.2], 0.0, True),
        ([3.4, 3.8], 3.0, False),
        ([1.5, 1.9], 0.0, False),
        ([1.5, 1.9, 2.3], 0.0, True),
        ([30.0], 30.0, True),
    ],
)
def test_a_turn_is_spent_by_searching_alone(monkeypatch, moments, shrinking, over):
    """It has a second. Shrinking and one stall are given back, but never past the deadline."""
    clock = iter([0.0, *moments])
    monkeypatch.setattr(turn, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    triage = SimpleNamespace(seconds=shrinking, deadline=20.0)
    search = SimpleNamespace(tally=Tally(cases=1), triage=triage)
    own = turn.Turn(search, 1.0)
    assert [own.is_over() for _ in moments][-1] == over


@pytest.mark.needs("torch")
def test_a_first_turn_takes_a_gradient_in_every_float_dtype():
    with closing(Job({})) as job:
        batch = Batch("tanh", FAST, 0, 0, 0, catalogue()["tanh"].dtypes, seconds=1e6, is_broad=True)
        tally = batch(job).tally
    assert set(tally.by_dtype) == set(FLOATING)
    assert tally.derivatives > tally.cases / 2
    assert tally.cases <= 3 * tally.draws


def test_a_predicate_is_not_counted_as_differentiable():
    assert catalogue()["less"].derivatives_among(["reverse"]) == []
    assert catalogue()["add"].derivatives_among(["reverse"]) == ["reverse"]
