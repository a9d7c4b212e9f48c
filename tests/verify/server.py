"""Runs each command in a fork of one process, which has done the slow imports."""

import gc
import os
import sys

import torch._dynamo  # noqa: F401

import tensorfuzz.verifying.run  # noqa: F401
from tensorfuzz.cli.app import main

if __name__ == "__main__":
    gc.freeze()
    # Each line is a folder with a command's words. The answer is the command's exit status.
    for folder in sys.stdin:
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
            continue
        os.chdir(folder.strip())
        for descriptor, name in enumerate(("out", "err"), 1):
            os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT), descriptor)
        with open("words") as words:
            sys.argv = ["tensorfuzz", *words.read().splitlines()]
        try:
            main()
        except SystemExit as end:
            sys.stdout.flush()
            os._exit(end.code or 0)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        os._exit(99)
