"""Compile any torch module for our CPU kernels."""

from goleague.selfplay.networks.compiler.plan import Plan
from goleague.selfplay.networks.compiler.program import Program
from goleague.selfplay.networks.compiler.tracing import named_weights, trace


def compiled(module, *sample, is_int16=False):
    plan = Plan(trace(module, module, sample), is_int16)
    return Program(plan, plan.pack(named_weights(module)))
