from dataclasses import replace

import pytest

from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.finding import Mismatch
from tests.cli.harness import PLANTED, corpus_in, ops, reported
from tests.corpus.samples import finding

HOSTILE = "<img src=x onerror=window.hacked=1>\"'&amp; ]]> ``` \x1b[2J\r\n\u202e\ud800# *"


@pytest.fixture(scope="package")
def night(tmp_path_factory):
    """A real run with every report, in which names and messages try to become markup."""
    folder = tmp_path_factory.mktemp("night")
    corpus = Corpus(corpus_in(folder))
    known = finding("floor", [float("nan")], "edge", status="known", saved_id="a-known")
    corpus.save(replace(known, reason=HOSTILE, link="javascript:window.hacked=1"))
    corpus.save(finding(f"s{HOSTILE}", saved_id="no-such-op"))
    corpus.save(finding("sin", mismatch=Mismatch("value", "wrong", HOSTILE), command=HOSTILE))
    reports = ("--html", "r.html", "--junit", "r.xml", "--markdown", "r.md")
    flags = (*ops("s*", "exp", "floor"), "--dtype", "bfloat16", "--examples", 20, *reports)
    return reported("run", *PLANTED, *flags, cwd=folder)
