"""`tensorfuzz verify`: generated kernels, judged against a problem in KernelBench's format."""
