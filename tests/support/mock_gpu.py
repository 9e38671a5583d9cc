"""numba-cuda without a driver. It compiles and links as for an A100, and packs each launch's
arguments. Then the IR that it gave NVVM is run on the CPU, a thread at a time in random order.

Unlike the simulator, this has numba-cuda's own types and arithmetic, and is fast.
"""

import ctypes
import random
import re
from functools import cache
from types import SimpleNamespace

import llvmlite.binding as llvm

from goleague.selfplay.search.gpu import startup
from support import missing, mock_graphs

COMPUTE_CAPABILITY = (8, 0)
launched = {}
"""numba-cuda's kernels, by name."""

_REGISTERS = {name: ctypes.c_int32() for name in ("tid", "ctaid", "ntid")}
_LIBM_NAMES = {"isfinited": "finite", "isnand": "isnan"}


def install(patch):
    from numba import cuda

    if cuda.implementation != "NVIDIA":
        missing("numba-cuda")
    from numba.cuda import dispatcher
    from numba.cuda.cudadrv import devices, driver

    device = SimpleNamespace(compute_capability=COMPUTE_CAPABILITY, id=0)
    patch.setattr(devices, "get_context", lambda: SimpleNamespace(device=device))
    patch.setattr(dispatcher, "get_current_device", lambda: device)
    patch.setattr(dispatcher._Kernel, "bind", lambda kernel: kernel.library.get_cubin())
    patch.setattr(dispatcher._Kernel, "launch", _launch)
    patch.setattr(driver, "_to_core_stream", lambda stream: stream)
    patch.setattr(cuda, "as_cuda_array", _as_cuda_array)
    patch.setattr(cuda, "external_stream", lambda handle: handle)
    mock_graphs.install(patch)
    patch.setattr(startup, "_has_cuda", lambda device: True)


def _as_cuda_array(tensor, sync):
    pointer = ctypes.c_void_p(tensor.data_ptr())
    return SimpleNamespace(gpu_data=SimpleNamespace(device_ctypes_pointer=pointer, owner=tensor))


def _launch(kernel, arguments, blocks, threads, stream, shared_memory):
    launched[kernel.entry_name.split("kernels")[1].lstrip("0123456789").split("B")[0]] = kernel
    words = []
    for type_, argument in zip(kernel.argument_types, arguments, strict=True):
        kernel._prepare_args(type_, argument, stream, [], words)
    words = [ctypes.c_int64(getattr(word, "value", word) + 0) for word in words]  # None is refused.
    _, address = _for_the_cpu(kernel)
    function = ctypes.CFUNCTYPE(None, *map(type, words))(address)

    def run():
        _REGISTERS["ntid"].value, count = threads[0], blocks[0] * threads[0]
        for thread in random.sample(range(count), count):
            _REGISTERS["ctaid"].value, _REGISTERS["tid"].value = divmod(thread, threads[0])
            function(*words)

    mock_graphs.queue(run, stream)


@cache
def _for_the_cpu(kernel):
    libm = ctypes.CDLL("libm.so.6")
    source = "".join(texts := list(dict.fromkeys(kernel.library.llvm_strs)))
    for name in set(re.findall(r'@"__nv_(\w+)"', source)):
        function = getattr(libm, _LIBM_NAMES.get(name, name))
        llvm.add_symbol(f"__nv_{name}", ctypes.cast(function, ctypes.c_void_p).value)
    readers = ""
    for name, register in _REGISTERS.items():
        llvm.add_symbol(f"{name}_register", ctypes.addressof(register))
        readers += f"""@{name}_register = external global i32
            define i32 @{name}.x() {{ %x = load i32, ptr @{name}_register  ret i32 %x }}\n"""
    module = llvm.parse_assembly(readers)
    for text in reversed(texts):
        text = re.sub(r'(?m)^(target |!|@"llvm.used").*|, !"?\w+"? !\d+| addrspace\(4\)', "", text)
        text = text.replace("addrspacecast", "bitcast").replace("linkonce_odr", "weak_odr")
        module.link_in(llvm.parse_assembly(text.replace("llvm.nvvm.read.ptx.sreg.", "")))
    machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine, engine.get_function_address(kernel.entry_name)
