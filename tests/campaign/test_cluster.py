"""A real Dask scheduler and workers, started here on the loopback interface."""

import importlib.util
import json
import os
import re
import shutil
import socket
import sys

import psutil
import pytest

from tests.cli.harness import (
    PLANTED,
    PLUGINS,
    Command,
    command,
    corpus_in,
    is_alive,
    ops,
    wait_until,
)

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(autouse=True)
def dask_is_there():
    if importlib.util.find_spec("distributed") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pip install 'dask[distributed]'")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and two workers that do not share the run's folder."""
    elsewhere, processes = tmp_path / "elsewhere", []
    elsewhere.mkdir()
    env = os.environ | {"PYTHONPATH": str(PLUGINS), "PLANTED_GATE": str(tmp_path / "gate")}
    log, file = elsewhere / "dask.log", elsewhere / "scheduler.json"

    def start(*args):
        with log.open("a") as output:
            program = [sys.executable, "-m", "dask", *args, *LOOPBACK]
            processes.append(psutil.Popen(program, cwd=elsewhere, env=env, stderr=output))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        wait_until(lambda: len(re.findall("Registered to", log.read_text())) == 2)
        yield address, processes[1:]
    finally:
        for process in filter(is_alive, processes):
            process.kill()
        for process in processes:
            process.wait()


@pytest.mark.nightly
def test_a_run_outlives_a_worker_and_a_cluster_outlives_a_run(tmp_path, cluster):
    (address, workers), gate = cluster, tmp_path / "gate"
    gate.mkdir()
    (tmp_path / "kernels.py").write_text(
        "import tensorfuzz\n\n"
        '@tensorfuzz.op(lambda x: 3 * x, "(n)->(n)", target="planted", max_abs=10)\n'
        "def triple(x):\n    return 2 * x\n"
    )
    flags = ("run", *PLANTED, "--scheduler", address, "--examples", 12)
    chosen = (*ops("cos", "square", "negative", "triple"), "--load", "kernels.py")
    running = Command(*flags, *chosen, "--json", "result.json", cwd=tmp_path)
    try:
        stuck = psutil.Process(int(running.until(lambda: list(gate.iterdir()))[0].name))
        ancestors = {process.pid for process in stuck.parents()}
        victim, survivor = sorted(workers, key=lambda worker: worker.pid not in ancestors)
        victim.kill()
        wait_until(lambda: not is_alive(stuck))
        shutil.rmtree(gate)
        report = running.wait().json
    finally:
        running.kill()
    assert (running.status, report["faults"]) == (1, [])
    assert "Lost the Dask worker" in report["notes"][0]
    assert [op["draws"] for op in report["ops"]] == [12] * 4
    assert {found["op"] for found in report["findings"]} == {"square", "negative", "triple"}
    assert len(list(corpus_in(tmp_path).glob("*.json"))) == len(report["findings"])
    assert not corpus_in(tmp_path / "elsewhere").exists()
    wait_until(lambda: not any(map(is_alive, survivor.children(recursive=True))))

    # A run that is killed leaves nothing behind on the cluster either.
    killed = Command(*flags[:-2], "--op", "square", "--time", "1h", "--corpus", "k", cwd=tmp_path)
    try:
        killed.until(lambda: list((tmp_path / "k").glob("*.json")))
        left = survivor.children(recursive=True)
    finally:
        killed.kill()
    assert left
    wait_until(lambda: not any(map(is_alive, left)))
    assert is_alive(survivor)


def impatient():
    from tensorfuzz.campaign import cluster

    cluster._CONNECT_SECONDS = 0.5


def test_a_scheduler_that_is_not_there_is_a_usage_error(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = command("run", *PLANTED, "--scheduler", address, cwd=tmp_path, before=impatient)
    assert result.status == 2
    assert f"Cannot reach a Dask scheduler at {address}" in result.err


def test_a_scheduler_without_tensorfuzz_is_named_as_the_cause(tmp_path, request, monkeypatch):
    (preload := tmp_path / "bare.py").write_text("import sys\nsys.modules['tensorfuzz'] = None")
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__PRELOAD", repr([str(preload)]))
    address, _ = request.getfixturevalue("cluster")
    result = command("run", *PLANTED, "--scheduler", address, "--examples", 1, cwd=tmp_path)
    assert result.status == 2
    assert "tensorfuzz beside the scheduler" in " ".join((result.out + result.err).split())


@pytest.mark.nightly
def test_programs_run_on_a_cluster(tmp_path, cluster):
    flags = ("--programs", *ops("sin", "tanh"), "--scheduler", cluster[0], "--examples", 12)
    result = Command("run", *PLANTED, *flags, "--json", "result.json", cwd=tmp_path).wait()
    assert (result.status, result.json["faults"]) == (0, [])
    assert result.json["programs"] > 0
