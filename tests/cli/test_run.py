import os
import pty
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tensorfuzz.corpus.store import Corpus
from tests.cli.harness import (
    PLANTED,
    PLUGINS,
    Command,
    command,
    contents,
    corpus_in,
    ops,
    reported,
)
from tests.corpus.samples import finding


def run_script(folder, entry_id, **env):
    script = folder / "repro.py"
    script.write_text(command("repro", entry_id, cwd=folder).out)
    assert not re.search(r"^\s*(from|import) tensorfuzz", script.read_text(), re.MULTILINE)
    environment = os.environ | {"PYTHONPATH": str(PLUGINS)} | env
    return subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)


def test_right_code_passes_and_the_json_has_the_promised_fields(tmp_path):
    result = reported("run", *PLANTED, *ops("sin", "tanh"), "--examples", 5, cwd=tmp_path)
    report = result.json
    assert result.status == report["exit_status"] == 0
    assert (report["seed"], report["findings"], report["skipped"]) == (1, [], [])
    assert {"seconds", "inconclusive", "unsupported"} <= report.keys()
    target = report["targets"]["planted:eager@cpu"]
    assert (target["version"], target["ops"]) == ("1", 2)
    assert target["cases"] == report["cases"] > 10
    assert [op["draws"] for op in report["ops"]] == [5, 5]
    assert "No finding fails the run. Seed 1." in result.out
    assert list(corpus_in(tmp_path).glob("*")) == []


def test_a_finding_fails_every_run_until_it_is_known(tmp_path):
    fuzz = ("run", *PLANTED, "--op", "square", "--examples", 15)
    first = reported(*fuzz, cwd=tmp_path)
    found = first.json["findings"][0]
    assert first.status == 1
    assert (found["kind"], found["severity"], found["elements"]) == ("value", "wrong", 1)
    assert (found["status"], found["origin"]) == ("new", "generated")
    assert (tmp_path / found["path"]).is_file()
    assert f"tensorfuzz replay {found['id']}" in first.out
    saved = contents(corpus_in(tmp_path))

    again = reported(*fuzz, cwd=tmp_path)
    assert again.status == 1
    assert {each["origin"] for each in again.json["findings"]} == {"replayed"}
    assert contents(corpus_in(tmp_path)) == saved
    assert run_script(tmp_path, found["id"]).returncode == 1
    assert run_script(tmp_path, found["id"], PLANTED_RELEASE="2").returncode == 0

    ids = [each["id"] for each in again.json["findings"]]
    command("corpus", "mark", "known", *ids, "--reason", "planted", cwd=tmp_path)
    known = reported(*fuzz, cwd=tmp_path)
    assert known.status == 0
    assert {each["status"] for each in known.json["findings"]} == {"known"}


@pytest.mark.parametrize(("fail_on", "status"), [("wrong", 0), ("edge", 1)])
@pytest.mark.needs("numpy")
def test_fail_on_sets_the_threshold(tmp_path, fail_on, status):
    flags = ("--op", "floor", "--examples", 20, "--fail-on", fail_on)
    result = reported("run", *PLANTED, *flags, cwd=tmp_path)
    assert [found["severity"] for found in result.json["findings"]] == ["edge"]
    assert result.status == status


def test_a_run_that_judges_nothing_is_no_pass(tmp_path):
    flags = ("--target", "planted", "--op", "sin", "--dtype", "bfloat16", "--examples", 3)
    result = command("run", *flags, cwd=tmp_path)
    assert result.status == 2
    assert "Nothing judged on planted:eager@cpu for: sin" in result.out


@pytest.mark.nightly
def test_the_number_of_jobs_does_not_change_the_findings(tmp_path):
    results = []
    for jobs in (1, 3):
        flags = (*ops("square", "floor", "exp", "sin"), "--examples", 45, "--jobs", jobs)
        report = reported("run", *PLANTED, *flags, "--corpus", jobs, cwd=tmp_path).json
        counts = [(op["op"], op["cases"], op["masked"]) for op in report["ops"]]
        results.append((contents(tmp_path / str(jobs)), counts))
    assert len(results[0][0]) >= 3
    assert results[0] == results[1]


def little_memory():
    from tensorfuzz.workers import process

    process.RUNAWAY_MEMORY = 8 * 2**20


@pytest.mark.parametrize(
    ("op", "mode", "kind", "words"),
    [
        ("negative", "eager", "crash", "SIGSEGV"),
        ("positive", "eager", "crash", "SIGABRT"),
        ("ceil", "hasty", "hang", "no answer"),
        ("trunc", "eager", "crash", "more memory"),
    ],
)
def test_a_dying_framework_costs_one_case(tmp_path, op, mode, kind, words):
    flags = ("--target", f"planted:{mode}", *PLANTED[2:], *ops(op, "sin"), "--examples", 8)
    result = reported("run", *flags, cwd=tmp_path, before=little_memory)
    found = result.json["findings"][0]
    assert (result.status, found["op"], found["kind"], found["severity"]) == (1, op, kind, "crash")
    assert words in found["summary"]
    # Three is the least that fails. Each try of a hang is dear, so it gets fewer.
    assert 3 <= found["elements"] <= (8 if kind == "hang" else 4)
    assert result.json["faults"] == []
    assert [(each["draws"], each["cases"] > 8) for each in result.json["ops"]] == [(8, True)] * 2
    assert run_script(tmp_path, found["id"]).returncode == 1


@pytest.mark.needs("numpy")
def test_numpy_is_not_compared_with_itself_unless_asked(tmp_path):
    flags = ("run", "--target", "numpy", "--op", "negative", "--seed", 1)
    (usual,) = reported(*flags, "--examples", 40, cwd=tmp_path).json["ops"]
    assert "float32" in usual["by_dtype"]
    assert not usual["by_dtype"].keys() & {"float64", "complex128", "int64", "uint64", "bool"}
    (asked,) = reported(*flags, "--examples", 2, "--dtype", "float64", cwd=tmp_path).json["ops"]
    assert list(asked["by_dtype"]) == ["float64"]


def test_own_ops_reach_every_command(tmp_path):
    Path(tmp_path, "kernels.py").write_text(
        "import tensorfuzz\n\n"
        '@tensorfuzz.op(lambda x: 3 * x, "(n)->(n)", target="numpy", max_abs=10)\n'
        "def triple(x):\n    return 2 * x\n"
    )
    load = ("--load", "kernels.py")
    assert re.search(r"^triple +numpy$", command("ops", *load, cwd=tmp_path).out, re.MULTILINE)
    flags = ("--op", "triple", "--target", "numpy", "--examples", 3, "--seed", 1)
    found = reported("run", *load, *flags, cwd=tmp_path).json["findings"][0]
    assert (found["op"], found["severity"]) == ("triple", "wrong")
    assert command("replay", *load, cwd=tmp_path).status == 1
    assert "triple" in command("repro", found["id"], *load, cwd=tmp_path).out
    unloaded = command("replay", cwd=tmp_path)
    assert unloaded.status == 2
    assert "--load" in unloaded.out


def chatty_log():
    from tensorfuzz.report import terminal

    terminal._LOG_SECONDS = 0.0


def test_a_log_gets_plain_lines(tmp_path):
    flags = ("--op", "exp", "--examples", 10)
    log = command("run", *PLANTED, *flags, cwd=tmp_path, before=chatty_log).out
    assert len(re.findall(r"^\d+ s, [\d,]+ cases?, ", log, re.MULTILINE)) >= 2
    assert "<script>" in log
    assert not re.search("[\x00-\x09\x0b-\x1f]", log)


def test_a_terminal_gets_a_live_display(tmp_path):
    Corpus(corpus_in(tmp_path)).save(finding())
    ours, theirs = pty.openpty()
    flags = ("--op", "square", "--time", "1s")
    running = Command(
        "run", *PLANTED, *flags, cwd=tmp_path, env={"TERM": "xterm"}, stdout=os.ttyname(theirs)
    )
    screen = b""
    while running.running or select.select([ours], [], [], 0)[0]:
        screen += os.read(ours, 2**16) if select.select([ours], [], [], 0.1)[0] else b""
    os.close(ours)
    os.close(theirs)
    hide_cursor, erase_line, show_cursor = b"\x1b[?25l", b"\x1b[2K", b"\x1b[?25h"
    assert running.wait().status == 1
    assert screen.index(hide_cursor) < screen.index(b" s left") < screen.rindex(show_cursor)
    assert erase_line in screen
    assert b"WRONG value  square" in screen


def test_slips_in_a_users_bindings_are_named_and_not_filed(tmp_path):
    (info := tmp_path / "slips-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: slips\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[tensorfuzz.backends]\nslips = planted_backend:SLIPS\n")
    flags = ["--target", "slips", "--examples", "1", "--seed", "1", *ops("sin", "flip", "triu")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (PLUGINS, tmp_path)))}
    # A forked command would have read the entry points already.
    line = [sys.executable, "-m", "tensorfuzz", "run", *flags]
    result = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
    said = " ".join((result.stdout + result.stderr).split())
    assert "Unknown op 'tan_h'. Did you mean tanh" in said
    assert "binding of triu does not use k." in said
    assert "uses `axes`, which is not in the runtime" in said
    assert "binding of sin" not in said
    assert result.returncode != 0
    assert not list(corpus_in(tmp_path).glob("flip*"))
