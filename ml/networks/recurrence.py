"""The mean of a GRU's outputs over time, with a backward pass written for the CPU.

Autograd works out the recurrent weights' gradient at each of a clip's hundreds of steps, and the
matrix library lays the weights out afresh for each. Here the gradient is one product after the
loop, and the weights are laid out once. The arithmetic is that of `torch.nn.GRU`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from ml.hardware import has_bfloat16

through_sigmoid = torch.ops.aten.sigmoid_backward
through_tanh = torch.ops.aten.tanh_backward


def mean_output(gru: nn.GRU, clips: Sequence[Tensor]) -> Tensor:
    """(clips, hidden), for a one-layer GRU and clips of any lengths."""
    packed = pack_sequence(list(clips), enforce_sorted=False)
    if packed.data.is_cuda:  # cuDNN does all of this already.
        sums = pad_packed_sequence(gru(packed)[0])[0].sum(0, dtype=torch.float32)
    else:
        weight_ih, weight_hh, bias_ih, bias_hh = gru.parameters()
        inputs = linear(packed.data, weight_ih, bias_ih)
        sums = _SummedOutputs.apply(inputs, weight_hh, bias_hh, packed.batch_sizes.tolist())
        sums = sums[packed.unsorted_indices]
    return sums / sums.new_tensor([len(clip) for clip in clips])[:, None]


class _SummedOutputs(torch.autograd.Function):
    """Products are in the precision of `inputs`, which autocast chose; the state is in full.

    `sizes` holds the number of clips that are still running at each step, longest clip first.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]) -> Tensor:
        hidden = weight.shape[1]
        recur = _multiplier(weight.to(inputs.dtype), sizes[0])
        state = weight.new_zeros(sizes[0], hidden)
        sums = torch.zeros_like(state)
        steps = []
        for heard in inputs.split(sizes):
            before = state[: len(heard)]
            recalled = recur(before) + bias
            gates = recalled[:, : 2 * hidden].add_(heard[:, : 2 * hidden]).sigmoid_()
            reset, update = gates.chunk(2, dim=1)
            recalled = recalled[:, 2 * hidden :]
            new = torch.addcmul(heard[:, 2 * hidden :], reset, recalled).tanh_()
            state = torch.lerp(new, before, update)
            sums[: len(state)] += state
            if any(ctx.needs_input_grad):
                steps.append((before, reset, update, recalled, new))
        ctx.save_for_backward(weight)
        ctx.steps, ctx.sizes, ctx.precision = steps, sizes, inputs.dtype
        return sums

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (weight,), steps, sizes = ctx.saved_tensors, ctx.steps, ctx.sizes
        befores = torch.cat([step[0] for step in steps]).to(ctx.precision)
        recur = _multiplier(weight.T.to(ctx.precision).contiguous(), sizes[0])
        d_inputs, d_recalls = befores.new_empty(2, len(befores), len(weight))
        rows = list(zip(d_inputs.split(sizes), d_recalls.split(sizes), strict=True))
        d_later = torch.zeros_like(d_sums)
        for d_heard, d_recalled in reversed(rows):
            before, reset, update, recalled, new = steps.pop()
            running = len(before)
            d_state = d_later[:running] + d_sums[:running]
            d_kept = d_state * update
            d_new = through_tanh(d_state - d_kept, new)
            d_reset = through_sigmoid(d_new * recalled, reset)
            d_update = through_sigmoid(d_state * (before - new), update)
            torch.cat([d_reset, d_update, d_new], dim=1, out=d_heard)
            torch.cat([d_reset, d_update, d_new * reset], dim=1, out=d_recalled)
            torch.add(d_kept, recur(d_recalled), out=d_later[:running])
        return d_inputs, d_recalls.T @ befores, d_recalls.sum(0, dtype=weight.dtype), None


def _multiplier(weight: Tensor, rows: int) -> Callable[[Tensor], Tensor]:
    """`x @ weight.T`, for many small x."""
    precision = weight.dtype
    native = precision == torch.float32 or (
        precision == torch.bfloat16 and has_bfloat16(weight.device)
    )
    if not (native and torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()):
        return lambda x: linear(x.to(precision), weight)
    # The two operators that torch.compile uses for a constant weight on x86.
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight, rows)
    multiply = torch.ops.mkldnn._linear_pointwise
    return lambda x: multiply(x.to(precision), laid_out, None, "none", [], "")
