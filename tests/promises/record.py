"""Record what a release offers: python -m tests.promises.record COMMIT

Run it once, in a checkout of that commit. A record is never rewritten.
"""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.job import Job
from tensorfuzz.corpus.entry import dump_entry
from tensorfuzz.corpus.store import upstream_corpus
from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.findings import make_finding
from tensorfuzz.engine.plans import draw_plans, plans
from tensorfuzz.model.finding import Mismatch, Passed
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tests.promises.kernels import finding_ids
from tests.promises.surface import surface

RELEASES = Path(__file__).parent / "releases"
_BACKENDS = ("torch", "numpy", "tensorflow", "jax", "paddle")
_SAMPLE = Mismatch("value", "wrong", "A sample of a saved call, which is right.")


def sample_entry(harness):
    """The entry of a small call that passes, with a derivative if there is one."""
    choices, trials = harness.generator.choices(harness.spec.dtypes), []
    for plan in draw_plans(plans(harness.spec, choices), 1, 40):
        if plan.invalid is None and (trial := harness.generator.fill(tame_filler(plan), 0)):
            trials.append(trial)
    trials.sort(key=lambda t: (max(t.case.elements, 12), not t.case.derivative, -t.case.elements))
    for trial in trials:
        if isinstance(harness.run([trial])[0], Passed):
            text, files = dump_entry(make_finding(harness, trial, _SAMPLE))
            if not files:
                return json.dumps(json.loads(text), separators=(",", ":"))
    return None


def sample_entries():
    with closing(Job({})) as job:
        for op in catalogue():
            harnesses = (job.harness(op, Target(b)) for b in _BACKENDS if op in get_backend(b).ops)
            yield next(filter(None, map(sample_entry, harnesses)))


def main(commit):
    (folder := RELEASES / commit).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        (folder / "surface.txt").write_text("\n".join(surface(Path(scratch))) + "\n")
    (folder / "ids.json").write_text(json.dumps(finding_ids(), indent=1) + "\n")
    curated = (entry.finding.id for entry in upstream_corpus().load()[0])
    (folder / "curated.txt").write_text("\n".join(curated) + "\n")
    (folder / "entries.jsonl").write_text("\n".join(sample_entries()) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
