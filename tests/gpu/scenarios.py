"""What the tests do on the device: python -m tests.gpu.scenarios NAME DEVICE [ARGUMENT].

Each scenario prints its result as one line of JSON.
"""

import json
import sys
from contextlib import closing

import hypothesis

import tensorfuzz
from tensorfuzz.campaign.job import Job
from tensorfuzz.model.arguments import BAD_INDEX
from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.target import Target
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.search import ProgramSearch
from tensorfuzz.programs.triage import ProgramTriage
from tests.stateful.support import trial_on


def _check(kernel, device):
    """The name and the text of the exception from checking a kernel that should double."""
    options = {"seed": 0, "corpus": False, "settings": hypothesis.settings(max_examples=10)}
    try:
        tensorfuzz.check(kernel, lambda x: 2 * x, "(n)->(n)", target=f"torch@{device}", **options)
    except tensorfuzz.Failure as failure:
        return [type(failure).__name__, str(failure)]
    return None


def bad_index(device):
    """The outcome and the verdict for an index out of range, and then for a valid one."""
    results = []
    with closing(Job({})) as job:
        harness = job.harness("embedding", Target("torch", device=device))
        for invalid in (BAD_INDEX, None):
            trial = trial_on(harness, device, invalid)
            (outcome,) = harness.execute([trial])
            results.append([type(x).__name__ for x in (outcome, harness.verdict(trial, outcome))])
    return results


def assert_in_process(device):
    """A check of a kernel that indexes past its input, and then one of a right kernel."""
    import torch

    def overreads(x):
        return 2 * x[torch.arange(len(x), device=x.device) + 1]

    return [_check(overreads, device), _check(lambda x: 2 * x, device)]


def last_gpu(device):
    """The number of GPUs, and a check on a bare "cuda" while the last of them is current."""
    import torch

    if (count := torch.cuda.device_count()) > 1:
        torch.cuda.set_device(count - 1)
    return [count, _check(lambda x: 2 * x, device.partition(":")[0])]


def compiled_programs(device, draws):
    """The counts for some programs under torch.compile. Shrinking would take too long."""
    failures = set()

    def is_decided(mismatch):
        failures.add(mismatch.summary)
        return True

    with closing(Job({})) as job:
        harness = job.harness(PROGRAM, Target("torch", "compile", device))
        dtypes = ("float32", "bfloat16", "int64", "bool")
        triage = ProgramTriage(
            harness=harness, dtypes=dtypes, decided=is_decided, harness_for=job.harness, op_masks={}
        )
        dialect, version = harness.generator.dialect, harness.runner.version
        repertoire = Repertoire(dialect, version, dtypes, (), harness.experience)
        ProgramSearch(triage, repertoire).run(0, 0, int(draws), lambda: False)
    tally = triage.tally
    counts = {name: getattr(tally, name) for name in ("programs", "graphs", "cases", "unsupported")}
    return counts | {"failed": tally.masked, "failures": sorted(failures)}


def triton_kernel(device, name):
    """The name and the text of the failure of one of the benchmark's kernels, if it fails."""
    from benchmarks.triton_score import KERNELS, attempt

    (kernel,) = (kernel for kernel in KERNELS if kernel.name == name)
    failure = attempt(kernel, seed=0, device=device)
    return None if failure is None else [type(failure).__name__, str(failure)]


if __name__ == "__main__":
    print("\nRESULT", json.dumps(globals()[sys.argv[1]](*sys.argv[2:])), flush=True)
