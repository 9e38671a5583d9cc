"""Kernels that run a whole network in one call, several times faster than torch on a CPU.

The `interpreter` runs a list of `steps`, which `networks/compiler` makes from a torch module.
"""
