"""A run keeps its verdict whatever befalls it, cleans up, and says what it did not check."""

import json
import os
import resource
import signal
import sys
from contextlib import closing
from xml.etree import ElementTree

import pytest

from tensorfuzz.campaign.job import Job
from tensorfuzz.model.finding import Passed
from tensorfuzz.model.target import Target
from tensorfuzz.workers import scratch
from tests.cli.harness import PLANTED, Command, command, corpus_in, reported
from tests.modes.planted import harness_for, product, verdicts

SQUARE = ("run", *PLANTED, "--op", "square")


def words(result):
    return " ".join((result.out + result.err).split())


@pytest.mark.parametrize("how", ["overran", "less time"])
def test_a_resumed_run_with_no_time_left_keeps_its_failure(tmp_path, how):
    running = Command(*SQUARE, "--time", "1h", cwd=tmp_path)
    running.until(lambda: list(corpus_in(tmp_path).glob("*.json")))
    os.kill(running.pid, signal.SIGTERM)
    assert running.wait().status == 1
    (path,) = corpus_in(tmp_path).glob(".runs/*.run")
    elapsed = 2 * 3600 if how == "overran" else 600
    path.write_text(json.dumps(json.loads(path.read_text()) | {"elapsed": elapsed}))
    resumed = reported("run", "--resume", *["--time=5s"] * (how == "less time"), cwd=tmp_path)
    assert resumed.status == 1
    assert [finding["op"] for finding in resumed.json["findings"]] == ["square"]


def test_the_closing_line_says_how_much_was_not_checked(tmp_path):
    flags = ("--target=numpy", "--dtype=float32", "--dtype=bfloat16", "--fail-on=crash")
    result = reported("run", *flags, "--time=1s", "--jobs=1", "--seed=0", cwd=tmp_path)
    left = result.json["not_checked"]
    assert 0 < left["ops"] < left["of_ops"]
    closing_line = words(result).rpartition("Not checked: ")[2]
    assert closing_line.startswith(f"{left['ops']} of {left['of_ops']} ops; bfloat16 on numpy")


def close_stdout():
    reader, writer = os.pipe()
    os.close(reader)
    sys.stdout.close()
    os.dup2(writer, 1)
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115


def fill_stdout():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("before", [close_stdout, fill_stdout])
@pytest.mark.parametrize(("op", "status"), [("sin", 0), ("square", 1)])
def test_a_run_that_cannot_print_still_reports(tmp_path, before, op, status):
    result = reported("run", *PLANTED, "--op", op, "--examples=12", cwd=tmp_path, before=before)
    assert (result.status, result.json["exit_status"]) == (status, status)


def limit_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))


def test_a_report_that_does_not_fit_leaves_the_earlier_one(tmp_path):
    (tmp_path / "r.html").write_text("earlier")
    flags = ("--op=sin", "--examples=2", "--html=r.html")
    result = command("run", *PLANTED, *flags, cwd=tmp_path, before=limit_files)
    assert result.status == 2
    assert "Cannot write r.html" in words(result)
    assert (tmp_path / "r.html").read_text() == "earlier"


def test_junit_has_no_attribute_that_jenkins_refuses(tmp_path):
    command(*SQUARE, "--examples=2", "--junit=r.xml", cwd=tmp_path)
    root = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert root.tag == "testsuites"
    assert set(root.attrib) <= {"name", "time", "tests", "failures", "errors"}


@pytest.mark.needs("torch")
@pytest.mark.needs_compiler
@pytest.mark.nightly
def test_inductors_cache_is_bounded_and_then_removed(monkeypatch):
    monkeypatch.setattr(scratch, "KEPT_BYTES", 100)
    with closing(Job({})) as job:
        harness = harness_for(job, "torch:compile")
        verdicts(harness, [product()])
        folder = job.worker(Target("torch"))._scratch.path
        assert list(folder.rglob("*.so"))
        harness.runner.restart()
        assert list(folder.iterdir()) == []
    assert not folder.exists()


@pytest.mark.needs("torch")
def test_sigterm_during_an_export_leaves_no_temporary_folder(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    (tmp_path / "stuck.py").write_text(
        "import pathlib, tempfile, time, torch\n"
        "def save(*args, **options):\n    pathlib.Path('saving').touch()\n    time.sleep(600)\n"
        "def validate(graph):\n    torch.export.save = save\n"
    )
    flags = ("--target=torch:export", "--op=sin", "--jobs=1", "--validator=stuck:validate")
    running = Command(
        "run",
        *flags,
        "--time=1h",
        cwd=tmp_path,
        env={"TMPDIR": str(temporary)},
        before=forget_tmpdir,
    )
    running.until((tmp_path / "saving").exists)
    assert list(temporary.glob("tensorfuzz-*"))
    os.kill(running.pid, signal.SIGTERM)
    running.wait()
    assert list(temporary.glob("tensorfuzz-*")) == []


def forget_tmpdir():
    import tempfile

    tempfile.tempdir = None


@pytest.mark.needs("tensorflow")
@pytest.mark.nightly
def test_an_op_whose_graphs_are_all_refused_is_given_up(tmp_path):
    flags = ("--target=tensorflow:xla", "--op=segment_max", "--time=1h", "--jobs=1", "--seed=0")
    result = reported("run", *flags, cwd=tmp_path)
    assert "Gave up on segment_max" in words(result)
    assert result.status == 2


def outdate_numpy():
    from tensorfuzz.backends.registry import get_backend

    vars(get_backend("numpy"))["oldest"] = (99,)


def test_a_framework_that_is_too_old_is_refused_at_once(tmp_path):
    result = command("run", "--target=numpy", "--time=1h", cwd=tmp_path, before=outdate_numpy)
    assert result.status == 2
    assert "the catalogue needs numpy 99 or later" in words(result)


def open_many_files():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
    return [os.open(os.devnull, os.O_RDONLY) for _ in range(1100)]


def test_a_worker_can_be_used_with_over_1024_files_open():
    descriptors = open_many_files()
    try:
        with closing(Job({})) as job:
            assert verdicts(harness_for(job, "numpy"), [product()]) == [Passed()]
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
