"""Tensor operations that the phone recognizer and the scoring network are built from."""

import torch
from torch import Tensor, nn


def apply_channel_dropout(values: Tensor, probability: float, training: bool) -> Tensor:
    """Apply dropout to `values` (batch, time, channels), with one mask for all time steps."""
    if not training:
        return values
    mask = torch.rand(len(values), 1, values.shape[2]) >= probability
    return values * (mask / (1 - probability)).to(values.dtype)


def splice_context(values: Tensor, dilation: int = 1) -> Tensor:
    """Concatenate each time step with those `dilation` steps before and after it.

    The input has shape (batch, time, channels), and the output (batch, time, 3 × channels).
    """
    padded = nn.functional.pad(values, (0, 0, dilation, dilation))
    return torch.cat([padded[:, : -2 * dilation], values, padded[:, 2 * dilation :]], dim=-1)
