"""The mean of a GRU's outputs over time, with both passes written for the CPU.

At each of a clip's hundreds of steps, stock PyTorch repacks the recurrent weights, computes
their gradient, and runs a dozen small operators. Here they are packed once, and whatever
does not depend on the previous step is done for a chunk of steps together. The arithmetic is that
of `torch.nn.GRU`:

    reset, update = sigmoid(from_input + from_state)     from_input = W_ih frame + b_ih
    new = tanh(from_input + reset * from_state)          from_state = W_hh previous + b_hh
    state = (1 - update) * new + update * previous
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from earmark.runtime.hardware import has_bfloat16

CHUNK = 16  # Steps: enough for large products, and few enough to stay in the processor's cache.
_FAST_OPERATORS = ("_reorder_linear_weight", "_linear_pointwise")


def mean_output(gru: nn.GRU, clips: Sequence[Tensor]) -> Tensor:
    """A one-layer GRU's mean output, as (clips, hidden). No gradient reaches `clips`."""
    packed = pack_sequence(list(clips), enforce_sorted=False)
    if packed.data.is_cuda:  # cuDNN does all of this already.
        sums = pad_packed_sequence(gru(packed)[0])[0].sum(0, dtype=torch.float32)
    else:
        sizes, needs_gradient = packed.batch_sizes.tolist(), torch.is_grad_enabled()
        sums = _SummedOutputs.apply(packed.data, sizes, needs_gradient, *gru.parameters())
        sums = sums[packed.unsorted_indices]
    return sums / sums.new_tensor([len(clip) for clip in clips])[:, None]


class _Chunk(NamedTuple):
    """Saved for backward: a row per unfinished clip and step. `sizes` has each step's rows."""

    sizes: list[int]
    clips: Tensor
    frames: Tensor
    previous: Tensor
    gates: Tensor  # Reset, update and new, side by side.
    from_state: Tensor  # Its third part, which the reset gate scales.


class _SummedOutputs(torch.autograd.Function):
    """A GRU's outputs, summed over time. Only matrix products use autocast's precision."""

    @staticmethod
    def forward(
        ctx: Any, frames: Tensor, sizes: list[int], needs_gradient: bool, *parameters: Tensor
    ) -> Tensor:
        weight_ih, weight_hh, bias_ih, bias_hh = parameters
        hidden, is_autocast = weight_hh.shape[1], torch.is_autocast_enabled("cpu")
        ctx.precision = torch.get_autocast_dtype("cpu") if is_autocast else frames.dtype
        ctx.chunks = []
        ctx.save_for_backward(weight_ih, weight_hh)
        multiply_state = _multiplier(
            weight_hh.to(ctx.precision), sizes[0], bias_hh.to(ctx.precision)
        )
        state, sums = frames.new_zeros(sizes[0], hidden), frames.new_zeros(sizes[0], hidden)
        chunks = [sizes[start : start + CHUNK] for start in range(0, len(sizes), CHUNK)]
        for rows, from_input in zip(chunks, frames.split(list(map(sum, chunks))), strict=True):
            gates = linear(from_input, weight_ih, bias_ih).to(frames.dtype)
            parts = (gates[:, : 2 * hidden], *gates.chunk(3, dim=1))
            previous_states, from_states, states = [], [], []
            for both, reset, update, new in zip(*(p.split(rows) for p in parts), strict=True):
                previous_states.append(state[: new.shape[0]])
                for_both, for_new = multiply_state(previous_states[-1]).split_with_sizes(
                    [2 * hidden, hidden], 1
                )
                both.add_(for_both).sigmoid_()
                state = new.addcmul_(reset, for_new).tanh_().lerp(previous_states[-1], update)
                from_states.append(for_new)
                states.append(state)
            clips = (torch.arange(sizes[0]) < torch.tensor(rows)[:, None]).nonzero()[:, 1]
            sums.index_add_(0, clips, torch.cat(states))
            if needs_gradient:
                ctx.chunks.append(
                    _Chunk(
                        rows,
                        clips,
                        from_input,
                        torch.cat(previous_states),
                        gates,
                        torch.cat(from_states),
                    )
                )
        return sums

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor | None, ...]:
        precision, weight_hh = ctx.precision, ctx.saved_tensors[1]
        d_weight_ih, d_weight_hh = map(torch.zeros_like, ctx.saved_tensors)
        d_bias_ih, d_bias_hh = d_sums.new_zeros(2, len(weight_hh))
        pass_back = _multiplier(weight_hh.T.to(precision).contiguous(), len(d_sums))
        d_later = d_sums[:0]
        while ctx.chunks:
            chunk = ctx.chunks.pop()
            # The slopes become gradients in place, as each step's gradient comes to be known.
            d_from_state, d_new = _slopes(chunk)
            d_states, d_gates = d_sums[chunk.clips], d_from_state.flatten(1)
            parts = (d_states, d_states[:, None], d_from_state, d_gates, chunk.gates.chunk(3, 1)[1])
            steps = list(zip(*(part.split(chunk.sizes) for part in parts), strict=True))
            for d_state, for_each_gate, slopes, d_step, update in reversed(steps):
                d_state[: d_later.shape[0]].add_(d_later)
                slopes.mul_(for_each_gate)
                d_later = torch.addcmul(pass_back(d_step), d_state, update)
            _add_product(d_weight_hh, d_gates.T, chunk.previous, precision)
            d_bias_hh += d_gates.sum(0)
            torch.mul(d_new, d_states, out=d_from_state[:, 2])  # Now the gradient of `from_input`.
            _add_product(d_weight_ih, d_gates.T, chunk.frames, precision)
            d_bias_ih += d_gates.sum(0)
        return None, None, None, d_weight_ih, d_weight_hh, d_bias_ih, d_bias_hh


def _slopes(chunk: _Chunk) -> tuple[Tensor, Tensor]:
    """The new state's derivatives by `from_state`, and by the third part of `from_input`."""
    reset, update, new = chunk.gates.chunk(3, dim=1)
    slopes = torch.empty_like(chunk.gates).unflatten(1, (3, -1))
    of_new = (1 - update) * (1 - new.square())
    torch.mul(of_new * chunk.from_state, reset * (1 - reset), out=slopes[:, 0])
    torch.mul(chunk.previous - new, update * (1 - update), out=slopes[:, 1])
    torch.mul(of_new, reset, out=slopes[:, 2])
    return slopes, of_new


def _add_product(total: Tensor, left: Tensor, right: Tensor, precision: torch.dtype) -> None:
    if precision == total.dtype:
        total.addmm_(left, right)
    else:
        total += left.to(precision) @ right.to(precision)


def _multiplier(
    weight: Tensor, rows: int, bias: Tensor | None = None
) -> Callable[[Tensor], Tensor]:
    """A function that computes `x @ weight.T + bias`, tuned for many calls with a small x."""
    precision = weight.dtype
    native = precision == torch.float32 or (
        precision == torch.bfloat16 and has_bfloat16(weight.device)
    )
    # The two private operators that torch.compile uses for a constant weight on x86.
    is_available = all(hasattr(torch.ops.mkldnn, name) for name in _FAST_OPERATORS)
    if not (native and is_available and torch.backends.mkl.is_available()):
        return lambda x: linear(x.to(precision), weight, bias)
    packed_weight = torch.ops.mkldnn._reorder_linear_weight(weight, rows)
    multiply = torch.ops.mkldnn._linear_pointwise
    return lambda x: multiply(x.to(precision), packed_weight, bias, "none", [], "")
