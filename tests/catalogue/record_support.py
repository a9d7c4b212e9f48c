"""Rewrite the support tables: python -m tests.catalogue.record_support [BACKEND]..."""

import json
import sys
from contextlib import closing

from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.job import Job
from tensorfuzz.model.target import Target
from tests.support import PYTHONS, ROOT


def table_path(backend):
    return ROOT / "tensorfuzz/backends" / backend / "support.json"


def record(backend):
    with closing(Job(PYTHONS)) as job:
        target = Target(backend)
        ops = {
            op: " ".join(job.harness(op, target).support.dtypes())
            for op in sorted(get_backend(backend).ops)
        }
        table = {"version": job.worker(target).version.partition("+")[0], "ops": ops}
    table_path(backend).write_text(json.dumps(table, indent=1) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or BUILT_IN:
        record(name)
