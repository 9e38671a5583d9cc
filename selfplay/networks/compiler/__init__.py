"""Turn any torch module into steps for our CPU kernels.

`tracing` runs the module once and sees each of torch's operations. `lowering` turns those that it
knows into the layers of a `graph`, `fusion` merges neighbouring layers, and a `plan` gives each its
place in memory. With one checkpoint's weights, that is a `program`. If a module has an operation
that is not known, `submodules` compiles the parts that have none, and leaves the rest to torch.
"""
