"""An MPS device made of the CPU, with faults to order."""

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

CPU = torch.device("cpu")


class _WrongGradient(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        return 3 * gradient


class FakeMps(TorchFunctionMode):
    """Work is on the device from a move there until a move back.

    Like torch's, its BatchNorm has wrong gradients unless its input is contiguous.
    """

    def __init__(self, fault=None):
        super().__init__()
        self.fault, self.is_on_device = fault, False

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.Tensor.to and args[1:] and isinstance(args[1], torch.device):
            self.is_on_device = args[1].type == "mps"
            args = (args[0], CPU, *args[2:])
        if self.is_on_device and function is functional.batch_norm:
            if self.fault == "raises":
                raise NotImplementedError("aten::batch_norm is not implemented for MPS")
            if self.fault == "gradients" or not args[0].is_contiguous():
                args = (_WrongGradient.apply(args[0]), *args[1:])
        result = function(*args, **kwargs or {})
        is_spoilt = self.is_on_device and self.fault == "outputs" and function is functional.linear
        return result + torch.linspace(1, 3, result.shape[-1]) if is_spoilt else result
