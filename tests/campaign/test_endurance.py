"""Runs that are interrupted, killed, short of disk or short of time."""

import json
import os
import resource
import shutil
import signal
import sys

import psutil
import pytest
from hypothesis.configuration import set_hypothesis_home_dir

from tensorfuzz.corpus.store import Corpus
from tests.cli.harness import (
    PLANTED,
    Command,
    command,
    contents,
    corpus_in,
    is_alive,
    ops,
    reported,
    wait_until,
)
from tests.corpus.samples import finding


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*args, **options):
        started.append(Command("run", *PLANTED, *args, cwd=tmp_path, **options))
        return started[-1]

    yield start
    for each in started:
        each.kill()


@pytest.fixture
def gate(tmp_path):
    (tmp_path / "gate").mkdir()
    return tmp_path / "gate"


def checkpoints(folder):
    return list(corpus_in(folder).glob(".runs/*.run"))


def progress(folder):
    """The ops that the checkpoint has a record of."""
    states = [json.loads(path.read_text()) for path in checkpoints(folder)]
    return {name.split()[0] for state in states for name in state["pairs"]}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_with_a_summary_and_reports(tmp_path, start, number):
    reports = (
        "--json",
        "result.json",
        "--html",
        "r.html",
        "--junit",
        "r.xml",
        "--markdown",
        "r.md",
    )
    running = start("--op", "square", "--time", "1h", *reports)
    running.until(lambda: list(corpus_in(tmp_path).glob("*.json")))
    processes = psutil.Process(running.pid).children(recursive=True)
    os.kill(running.pid, number)
    assert running.wait().status == 1
    assert running.json["interrupted"]
    assert "The run was interrupted." in running.out
    for name in ("r.html", "r.xml", "r.md"):
        assert running.json["findings"][0]["id"] in (tmp_path / name).read_text()
    assert len(checkpoints(tmp_path)) == 1
    wait_until(lambda: not any(map(is_alive, processes)))


def test_kill_9_leaves_no_worker_and_resuming_completes_the_same_run(tmp_path, start, gate):
    flags = (*ops("square", "cos", "sin"), "--examples", 12, "--jobs", 2)
    running = start(*flags, env={"PLANTED_GATE": str(gate)})
    running.until(lambda: progress(tmp_path) == {"square", "sin"} and list(gate.iterdir()))
    processes = psutil.Process(running.pid).children(recursive=True)
    assert int(next(gate.iterdir()).name) in [process.pid for process in processes]
    assert "nothing to resume" in command("run", "--resume", cwd=tmp_path).err
    running.kill()
    assert running.wait().status == -signal.SIGKILL
    wait_until(lambda: not any(map(is_alive, processes)))
    entries, unreadable = Corpus(corpus_in(tmp_path)).load()
    assert (bool(entries), unreadable) == (True, [])

    assert command("run", "--resume", "--op", "tanh", cwd=tmp_path).status == 2
    resumed = reported("run", "--resume", cwd=tmp_path)
    assert (resumed.status, resumed.json["seed"]) == (1, 1)
    assert [op["draws"] for op in resumed.json["ops"]] == [12, 12, 12]
    assert checkpoints(tmp_path) == []
    command("run", *PLANTED, *flags, "--corpus", "whole", cwd=tmp_path)
    assert contents(corpus_in(tmp_path)) == contents(tmp_path / "whole")


def test_resuming_spends_only_the_time_that_was_left(tmp_path, start):
    running = start("--op", "sin", "--time", "8h")
    running.until(lambda: progress(tmp_path))
    running.kill()
    running.wait()
    (path,) = checkpoints(tmp_path)
    state = json.loads(path.read_text())
    assert state["elapsed"] > 0
    path.write_text(json.dumps(state | {"elapsed": 8 * 3600 - 0.5}))
    report = reported("run", "--resume", cwd=tmp_path).json
    assert report["seconds"] > 8 * 3600 - 0.5
    assert report["cases"] >= state["pairs"]["sin planted:eager@cpu"][-1]["cases"] > 0
    assert not path.exists()


def short_grace():
    from tensorfuzz.campaign.dispatch import Dispatcher

    Dispatcher._grace = lambda self: 0.5


def test_a_run_ends_although_a_call_is_stuck_and_says_what_it_missed(tmp_path, gate):
    flags = ("--op", "cos", "--target", "planted:hasty", "--time", "1s")
    env = {"PLANTED_GATE": str(gate)}
    result = reported("run", *PLANTED, *flags, cwd=tmp_path, env=env, before=short_grace)
    assert "cos on planted:eager@cpu was still busy when time was up" in result.out
    assert "No turn on planted:hasty@cpu for 1 of 1 op: cos" in result.out
    assert [op["no_turn"] for op in result.json["ops"]] == [True, True]
    assert result.status == 2


def slow_replays():
    import time

    from tensorfuzz.campaign import tasks

    replay = tasks.replay
    tasks.replay = lambda *args: time.sleep(0.05) or replay(*args)


def test_a_large_corpus_does_not_use_up_the_run(tmp_path):
    corpus = Corpus(corpus_in(tmp_path))
    for number in range(100):
        corpus.save(finding(status="known", saved_id=f"known-{number}"))
    corpus.save(finding(saved_id="untriaged"))
    flags = ("--op", "square", "--time", "2s")
    result = reported("run", *PLANTED, *flags, cwd=tmp_path, before=slow_replays)
    assert result.json["findings"][0]["id"] == "untriaged"
    assert len(result.json["skipped"]) >= 80
    assert "no time was left to replay it" in result.out


def full_disk():
    # Caches that other tests use must not be cut short.
    set_hypothesis_home_dir(os.getcwd())
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    sys.dont_write_bytecode = True
    # Writing then fails as on a full disk, though with another error number.
    resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))


def test_a_full_disk_stops_the_run_and_leaves_the_corpus_whole(tmp_path, start):
    Corpus(corpus_in(tmp_path)).save(finding("sin"))
    before = contents(corpus_in(tmp_path))
    os.mkfifo(screen := tmp_path / "screen")
    running = start("--op", "square", "--time", "1h", before=full_disk, stdout=screen)
    out = screen.read_text()
    assert running.wait().status == 1
    assert "WRONG value  square" in out
    assert "The run stopped early. Cannot save .tensorfuzz/corpus/square-" in out
    assert "File too large" in out
    assert contents(corpus_in(tmp_path)) == before


def sabotage():
    from tensorfuzz.campaign import job_process
    from tensorfuzz.engine.search import Search

    run = Search.run

    def faulty(search, *args):
        if search.harness.spec.name == "sin":
            os.kill(os.getpid(), signal.SIGKILL)
        if search.harness.spec.name == "cos":
            raise ZeroDivisionError("planted")
        while search.harness.spec.name == "sqrt":
            pass
        run(search, *args)

    Search.run, job_process.RUNAWAY_CPU_SECONDS = faulty, 1.0


def test_a_job_that_dies_raises_or_spins_is_a_fault_and_the_run_goes_on(tmp_path):
    flags = (*ops("sin", "cos", "sqrt", "tanh"), "--examples", 3)
    result = reported("run", *PLANTED, *flags, cwd=tmp_path, before=sabotage)
    raised, died, spun = sorted(result.json["faults"])
    assert "cos on planted:eager@cpu: tensorfuzz itself raised ZeroDivisionError" in raised
    assert "sin on planted:eager@cpu: its job died of signal 9" in died
    assert "sqrt on planted:eager@cpu: its job computed for over" in spun
    assert [op["op"] for op in result.json["ops"] if op["cases"]] == ["tanh"]
    assert result.status == 2


def test_two_runs_write_one_corpus_without_duplicates(tmp_path, start, gate):
    flags = (*ops("square", "exp", "floor"), "--examples", 20)
    # Each waits at the gate with one job, so neither can end before the other has begun.
    waiting = (*flags, "--op", "cos", "--jobs", 2)
    both = [start(*waiting, env={"PLANTED_GATE": str(gate)}) for _ in range(2)]
    both[0].until(lambda: len(list(gate.iterdir())) == 2)
    shutil.rmtree(gate)
    assert [each.wait().status for each in both] == [1, 1]
    command("run", *PLANTED, *flags, "--corpus", "alone", cwd=tmp_path)
    assert contents(corpus_in(tmp_path)) == contents(tmp_path / "alone")


def test_shards_cover_the_run_once_and_merge_into_its_corpus(tmp_path):
    flags = ("run", *PLANTED, *ops("square", "exp", "floor"), "--examples", 20)
    taken = [
        op["op"]
        for n in (1, 2)
        for op in reported(*flags, "--shard", f"{n}/2", "--corpus", n, cwd=tmp_path).json["ops"]
    ]
    assert sorted(taken) == ["exp", "floor", "square"]
    command(*flags, "--corpus", "whole", cwd=tmp_path)
    assert command("corpus", "merge", 1, 2, "whole", cwd=tmp_path).status == 0
    assert contents(corpus_in(tmp_path)) == contents(tmp_path / "whole")
