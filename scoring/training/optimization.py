"""The gradient descent loop that trains every PyTorch network."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR, LRScheduler
from tqdm import tqdm

_WARMUP_FRACTION = 0.05
_MAX_GRADIENT_NORM = 1.0


def create_linear_scheduler(
    network: nn.Module, step_count: int, *, learning_rate: float, weight_decay: float
) -> LRScheduler:
    """Return a scheduler over AdamW: a linear warm-up, then linear decay to 0 at `step_count`."""
    optimizer = torch.optim.AdamW(
        network.parameters(), learning_rate, weight_decay=weight_decay, fused=True
    )
    warmup_steps = _WARMUP_FRACTION * step_count
    return LambdaLR(optimizer, lambda step: min((step + 1) / warmup_steps, 1 - step / step_count))


def train_network[Batch](
    network: nn.Module,
    batches: Iterable[Batch],
    compute_loss: Callable[[Batch], Tensor],
    scheduler: LRScheduler,
    step_count: int,
) -> None:
    """Take one step of `scheduler` and its optimizer per batch, then set `network` to eval mode.

    `compute_loss` returns a batch's scalar loss. `step_count` is the total of the progress bar.
    """
    # bfloat16 is far slower than float32 on processors without native support for it.
    use_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    network.train()
    for batch in tqdm(batches, type(network).__name__, step_count, leave=False, disable=None):
        with torch.autocast("cpu", torch.bfloat16, enabled=use_bfloat16):
            loss = compute_loss(batch)
        scheduler.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        scheduler.optimizer.step()
        scheduler.step()
    network.eval()
