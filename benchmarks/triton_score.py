"""Score `compare` on the Triton kernels: TRITON_INTERPRET=1 python -m benchmarks.triton_score"""

import argparse
import fnmatch
import statistics
import time

import torch

import tensorfuzz
from benchmarks.triton_kernels import KERNELS


def attempt(kernel, seed=0, device="cpu", **options):
    """The failure, if there is one."""
    generator = torch.Generator().manual_seed(0)
    example = (torch.randn(s, generator=generator).to(device, kernel.dtype) for s in kernel.shapes)
    options = (
        {"seed": seed, "corpus": False, "target": f"torch@{device}"} | kernel.options | options
    )
    try:
        tensorfuzz.compare(kernel.fn, kernel.reference, tuple(example), **options)
    except tensorfuzz.Failure as failure:
        return failure
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kernels", default="*", help="a glob")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--verbose", action="store_true", help="print every failure")
    args = parser.parse_args()
    torch.set_num_threads(1)
    runs = {True: [], False: []}
    for seed in range(args.first_seed, args.first_seed + args.seeds):
        for kernel in (kernel for kernel in KERNELS if fnmatch.fnmatch(kernel.name, args.kernels)):
            started = time.process_time()
            failure = attempt(kernel, seed, args.device)
            seconds, text = time.process_time() - started, " ".join(str(failure).split())
            is_caught = failure is not None and failure.finding is not None
            is_named = is_caught and kernel.buggy and kernel.words in text
            is_right = is_caught if kernel.buggy else failure is None
            runs[kernel.buggy].append((is_right, is_named, seconds))
            verdict = "ok" if is_right else "MISSED" if kernel.buggy else "FALSE ALARM"
            print(f"{kernel.name:30} seed {seed}  {seconds:5.1f} s  {verdict}", flush=True)
            if failure and (args.verbose or not is_named):
                print(failure, flush=True)
    for buggy, title in ((True, "faults caught"), (False, "right kernels passed")):
        if runs[buggy]:
            right, named, seconds = zip(*runs[buggy])
            print(
                f"{sum(right)} of {len(right)} {title}{f', {sum(named)} named' * buggy}; "
                f"median {statistics.median(seconds):.1f} CPU seconds"
            )


if __name__ == "__main__":
    main()
