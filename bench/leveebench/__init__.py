"""Benchmarks of Levee beside its peers.

A benchmark is a module with `add_arguments(parser)` and `run(args, workspace)`, listed in `__main__`.

The coordinating process imports only the standard library: Linux counts a parent's resident memory
into its child's peak, so a large coordinator would spoil every memory figure. Whatever needs a
data library lives in `workers` and runs through `process.call`.
"""
