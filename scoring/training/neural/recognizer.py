"""Trains the phone recognizer, which maps encoder states to segment logits and CTC logits."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoring.arrays import Floats
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import FIRST_PHONE, NOISE
from scoring.models.neural.ctc_llrs import BLANK
from scoring.models.neural.likelihoods import get_segment_columns
from scoring.training.neural.crop_sampler import CropBatch, CropSampler
from scoring.training.neural.encoded_corpus import Clip, EncodedCorpus
from scoring.training.neural.encoder import STATE_SIZE
from scoring.training.neural.export import export_onnx
from scoring.training.neural.inventory import SharedUnits, count_shared_units
from scoring.training.neural.labels import UNLABELED, FrameLabels
from scoring.training.neural.layers import apply_channel_dropout, splice_context
from scoring.training.optimization import create_linear_scheduler, train_network

_HIDDEN_SIZE = 256
_CTC_WEIGHT = 0.4
_MASKED_LOGIT = -1e4


class PhoneRecognizer(nn.Module):
    """A time-delay network with 140 ms of context, too little to memorize training sentences."""

    def __init__(self, unit_count: int) -> None:
        super().__init__()
        # The layers' attribute names are keys in saved checkpoints, so renaming a layer makes
        # existing checkpoints unloadable.
        self.entry = nn.Linear(STATE_SIZE, _HIDDEN_SIZE)
        self.blocks = nn.ModuleList(nn.Linear(3 * _HIDDEN_SIZE, _HIDDEN_SIZE) for _ in range(2))
        self.exit = nn.Linear(_HIDDEN_SIZE, 2 * unit_count * SEGMENTS_PER_UNIT)
        self.spikes = nn.Linear(_HIDDEN_SIZE, unit_count)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Map the encoder output `states` to HMM segment logits and CTC logits.

        With T time steps of 20 ms, `states` has shape (batch, T, STATE_SIZE), the segment logits
        (batch, 2 × T, segments), and the CTC logits (batch, T, units).
        """
        hidden = self.entry(apply_channel_dropout(states, 0.2, self.training))
        for dilation, block in enumerate(self.blocks, 1):
            activations = apply_channel_dropout(functional.relu(hidden), 0.1, self.training)
            hidden = hidden + block(splice_context(activations, dilation))
        activations = apply_channel_dropout(functional.relu(hidden), 0.1, self.training)
        logits = self.exit(activations).reshape(states.shape[0], -1, self.exit.out_features // 2)
        return logits, self.spikes(activations)

    @torch.no_grad()
    def compute_logits(self, states: Floats) -> tuple[Floats, Floats]:
        """Run `forward` on one clip, with NumPy arrays that have no batch axis."""
        logits, ctc_logits = self(torch.from_numpy(states)[None])
        return logits[0].numpy(), ctc_logits[0].numpy()


class RecognizerEnsemble(nn.Module):
    """Averages the logits of several recognizers for one clip, without a batch axis."""

    def __init__(self, members: Sequence[PhoneRecognizer]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, states: Tensor) -> tuple[Tensor, ...]:
        outputs = zip(*(member(states[None]) for member in self.members), strict=True)
        return tuple(sum(logits[0] for logits in head) / len(self.members) for head in outputs)


def export_recognizers(recognizers: Sequence[PhoneRecognizer], path: Path) -> None:
    """Write the ensemble of `recognizers` to the ONNX file `path`."""
    export_onnx(RecognizerEnsemble(recognizers), {"states": torch.zeros(8, STATE_SIZE)}, path)


def train_recognizer(
    corpus: EncodedCorpus,
    clips: Sequence[Clip],
    labels: FrameLabels,
    shared_units: SharedUnits,
    step_count: int,
    seed: int,
) -> PhoneRecognizer:
    """Train one recognizer on `clips`, with a frame-level cross-entropy loss and a CTC loss."""
    torch.manual_seed(seed)
    unit_count = count_shared_units(shared_units)
    shared_segments = {code: get_segment_columns(units) for code, units in shared_units.items()}
    # Mask the logits of phones that a frame's language lacks, so that the network does not have to
    # learn to identify the language.
    segment_masks = torch.full((len(shared_units), unit_count * SEGMENTS_PER_UNIT), _MASKED_LOGIT)
    for mask, segments in zip(segment_masks, shared_segments.values(), strict=True):
        mask[segments] = 0
    ctc_masks = segment_masks[:, ::SEGMENTS_PER_UNIT].clone()
    ctc_masks[:, NOISE] = _MASKED_LOGIT
    sampler = CropSampler(corpus, clips, labels, shared_segments, seed)
    recognizer = PhoneRecognizer(unit_count)

    def compute_loss(batch: CropBatch) -> Tensor:
        logits, ctc_logits = recognizer(batch.states)
        logits = logits.float() + segment_masks[batch.language_indices]
        ctc_logits = ctc_logits.float() + ctc_masks[batch.language_indices[:, ::2]]
        frame_loss = _compute_frame_loss(logits, batch.targets)
        return frame_loss + _CTC_WEIGHT * _compute_ctc_loss(ctc_logits, batch.targets)

    batches = (sampler.sample_batch() for _ in range(step_count))
    scheduler = create_linear_scheduler(
        recognizer, step_count, learning_rate=2e-3, weight_decay=0.1
    )
    train_network(recognizer, batches, compute_loss, scheduler, step_count)
    return recognizer


def _compute_frame_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the mean of the segment-level and the unit-level cross-entropy.

    `logits` has shape (crops, frames, segments), and `targets` (crops, frames).
    """
    segment_log_probs, segments = logits.flatten(0, 1).log_softmax(-1), targets.flatten()
    unit_log_probs = segment_log_probs.unflatten(1, (-1, SEGMENTS_PER_UNIT)).logsumexp(-1)
    # Dividing segment labels by SEGMENTS_PER_UNIT gives unit labels. Floor division maps UNLABELED
    # (-1) to itself, so both losses can use the same `ignore_index`.
    return (
        functional.nll_loss(segment_log_probs, segments, ignore_index=UNLABELED)
        + functional.nll_loss(unit_log_probs, segments // SEGMENTS_PER_UNIT, ignore_index=UNLABELED)
    ) / 2


def _compute_ctc_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the CTC loss per phone of `logits` (crops, 20 ms steps, units).

    The phone sequences come from the segment indices `targets` (crops, 10 ms frames). Frames that
    are unlabeled, or in a phone cut by the crop's edge, are forced to the CTC blank.
    """
    units = targets // SEGMENTS_PER_UNIT
    is_boundary = torch.ones_like(targets, dtype=torch.bool)
    is_boundary[:, 1:] = (units[:, 1:] != units[:, :-1]) | (targets[:, 1:] < targets[:, :-1])
    positions = is_boundary.cumsum(1)
    is_phone = units >= FIRST_PHONE
    at_edge = (positions == 1) | (positions == positions[:, -1:])
    is_ignored = (targets == UNLABELED) | (is_phone & at_edge)
    is_phone_start = is_boundary & is_phone & ~is_ignored
    blank_logits = torch.full(logits.shape[-1:], _MASKED_LOGIT)
    blank_logits[BLANK] = 0
    force_blank = is_ignored.unflatten(1, (-1, 2)).all(-1, keepdim=True)
    logits = torch.where(force_blank, blank_logits, logits)
    losses = functional.ctc_loss(
        logits.log_softmax(-1).transpose(0, 1),
        units[is_phone_start],
        torch.full((len(logits),), logits.shape[1]),
        is_phone_start.sum(1),
        blank=BLANK,
        reduction="none",
        zero_infinity=True,
    )
    # A sped-up crop can have more phones than unmasked time steps, so it has no valid CTC
    # alignment. Exclude the very large loss of such a crop.
    is_feasible = losses < -_MASKED_LOGIT / 2
    return (losses * is_feasible).sum() / is_phone_start.sum().clamp(min=1)
