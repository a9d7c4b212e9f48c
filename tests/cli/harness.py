"""Running the command line in a real process, forked from one that has done the slow imports."""

import json
import multiprocessing
import os
import sys
import time
import uuid
from pathlib import Path

import psutil

from tests.support import ROOT

PLUGINS = ROOT / "tests/plugins"
PLANTED = ("--target", "planted", "--dtype", "float32", "--seed", "1", "--jobs", "1")
_PATIENCE = 300
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.cli.preload"])


def _main(args, cwd, env, outputs, before):
    from tensorfuzz.cli.app import main

    os.chdir(cwd)
    # Hypothesis would scan the sources again for each new folder.
    cache = {"HYPOTHESIS_STORAGE_DIRECTORY": str(ROOT / ".hypothesis")}
    os.environ.update({"PYTHONPATH": str(PLUGINS)} | cache | env)
    for forcing in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        os.environ.pop(forcing, None)
    sys.path.append(str(PLUGINS))
    sys.argv = ["tensorfuzz", *args]
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOCTTY), descriptor)
    sys.stdout, sys.stderr = (open(number, "w", 1) for number in (1, 2))  # noqa: SIM115
    if before is not None:
        before()
    main()


class Command:
    """`before` is a top-level function that runs first in the command's process."""

    def __init__(self, *args, cwd, env=None, before=None, stdout=None):
        self.cwd, name = Path(cwd), f"{uuid.uuid4().hex}.log"
        self._outputs = [stdout or self.cwd / f"out-{name}", self.cwd / f"err-{name}"]
        self._process = _CONTEXT.Process(
            target=_main, args=([*map(str, args)], cwd, env or {}, self._outputs, before)
        )
        self._process.start()
        self.pid = self._process.pid

    @property
    def running(self):
        return self._process.is_alive()

    def wait(self):
        self._process.join(_PATIENCE)
        if self.running:
            self._process.kill()
            raise AssertionError(f"The command did not end:\n{self.out}\n{self.err}")
        self.status = self._process.exitcode
        assert "Traceback" not in self.err, self.err
        return self

    def until(self, condition):
        """Wait for something that must happen while the command runs."""
        wait_until(lambda: condition() or not self.running)
        assert self.running, self.out + self.err
        return condition()

    def kill(self):
        self._process.kill()

    @property
    def out(self):
        return self._outputs[0].read_text()

    @property
    def err(self):
        return self._outputs[1].read_text()

    @property
    def json(self):
        return json.loads((self.cwd / "result.json").read_text())


def command(*args, **options):
    return Command(*args, **options).wait()


def reported(*args, **options):
    """A command whose `.json` can be read."""
    return command(*args, "--json", "result.json", **options)


def ops(*names):
    return [word for name in names for word in ("--op", name)]


def wait_until(condition):
    deadline = time.monotonic() + _PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def corpus_in(folder):
    return Path(folder) / ".tensorfuzz/corpus"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
