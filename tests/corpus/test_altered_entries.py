"""Valid entries of every op, altered at random: each is replayed, or refused by name."""

import copy
import json
import random

import pytest

from tensorfuzz.campaign.entries import admit, file_replay
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.ledger import Ledger
from tensorfuzz.campaign.options import Options
from tensorfuzz.campaign.reproducing import script_for
from tensorfuzz.campaign.tasks import Replay
from tensorfuzz.corpus.store import Unreadable, read_entry
from tensorfuzz.engine.plans import Choices, draw_plans, plans
from tensorfuzz.model.errors import UsageError
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.sorts import stray_argument
from tensorfuzz.report.failure import describe
from tests.promises.released import RELEASES
from tests.support import sample

ALTERATIONS = 8
WORDS = ["victim.txt", "savetxt", "loadtxt", "__class__", "x); open('victim.txt', 'w'", ""]
OTHERS = [None, True, -1, 0, 3, 2**40, 0.5, [], [7], [[1]], ["victim.txt"], {}, {"a": 1}]
FIELDS = {
    "form": ["method", "operator", "module", "inplace", "out"],
    "derivative": [None, "reverse", "forward", "second"],
    "device": ["cuda", "cpu:7", *WORDS],
    "invalid": WORDS,
    "options": [{"cpp.cxx": ["victim.txt"]}],
    "constants": [["x"]],
    "free": [["x"]],
    "upstream": [[], [None]],
}


def places(value):
    """Each list or object in a JSON value, with each of its keys."""
    if isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield value, key
            yield from places(value[key])


def altered(entry, rng):
    entry = copy.deepcopy(entry)
    call, way = entry["calls"][0], rng.random()
    args = call["args"]
    if way < 0.3:
        rng.choice(args)[1] = rng.choice(WORDS)
    elif way < 0.5:
        rng.choice(args)[1] = rng.choice([*OTHERS, *(value for _, value in args)])
    elif way < 0.58:
        args.insert(0, args.pop() if rng.random() < 0.5 else ["operation", "savetxt"])
    elif way < 0.75:
        name = rng.choice(list(FIELDS))
        call[name] = rng.choice(FIELDS[name])
    else:
        holder, key = rng.choice(list(places(call if way < 0.92 else entry)))
        holder[key] = rng.choice(WORDS + OTHERS)
    return entry


def has_a_hostile_argument(finding):
    return any(
        isinstance(value, str) and value in WORDS[:-1] for value in finding.case.args.values()
    )


@pytest.fixture
def victim(tmp_path, monkeypatch):
    (folder := tmp_path / "cwd").mkdir()
    monkeypatch.chdir(folder)
    (folder / "victim.txt").write_text("1 2 3")
    yield
    assert {path.name: path.read_text() for path in folder.glob("[!.]*")} == {"victim.txt": "1 2 3"}


@pytest.fixture
def job(victim):
    """Its workers start in the victim's folder."""
    own = Job({})
    yield own
    own.close()


def outcome_of(path, job):
    entry, ledger = (
        read_entry(path),
        Ledger(Options(corpus=path.parent, upstream=False), lambda *_: None),
    )
    if isinstance(entry, Unreadable):
        assert path.name in str(entry)
        return "unreadable"
    finding, run = entry.finding, ledger.run
    assert describe(finding, path)
    try:
        compile(script_for(finding), "script", "exec")
        assert not has_a_hostile_argument(finding)
    except UsageError:
        pass
    if admit(entry, ["numpy", "torch", "tensorflow"], ledger):
        file_replay(entry, Replay(finding)(job), ledger)
    if run.faults or run.skipped:
        named = [path.name in fault for fault in run.faults] + [
            s.what == finding.id for s in run.skipped
        ]
        assert all(named)
        return "refused"
    assert not has_a_hostile_argument(finding)
    assert run.passed or run.failed
    return "replayed"


@pytest.mark.needs("torch", "tensorflow")
def test_an_altered_entry_is_replayed_or_refused_by_name(job, tmp_path):
    outcomes, path = [], tmp_path / "altered.json"
    lines = (RELEASES[0] / "entries.jsonl").read_text().splitlines()
    for entry in map(json.loads, sample(lines, 5)):
        rng = random.Random(entry["op"])
        for _ in range(ALTERATIONS):
            path.write_text(json.dumps(altered(entry, rng)))
            outcomes.append(outcome_of(path, job))
    assert set(outcomes) == {"unreadable", "refused", "replayed"}


@pytest.mark.parametrize("part", range(4))
@pytest.mark.sampled(4)
def test_what_an_op_draws_is_admitted(part):
    """If this fails, run: python -m tests.catalogue.record_sorts OP"""
    for spec in [spec for spec in catalogue().values() if spec.policy.part_of_framework][part::4]:
        strategy = plans(spec, Choices(spec.dtypes, invalid=list(spec.invalid)))
        for plan in draw_plans(strategy, 1234, 12):
            assert stray_argument(spec, plan.args) is None, spec.name
