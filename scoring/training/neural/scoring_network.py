"""Trains the scoring network, which maps per-phone features to phone, word and sentence scores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from scoring.arrays import Floats
from scoring.models.neural.scores import ACCURACY, OUTPUT_COUNT, PHONE
from scoring.training.neural.examples import TrainingExample
from scoring.training.neural.export import export_onnx
from scoring.training.neural.layers import splice_context
from scoring.training.optimization import create_linear_scheduler, train_network

SENTENCE_STATE_SIZE = 128
"""The number of leading encoder state dimensions that the sentence scores depend on."""
_PHONE_STATE_SIZE = 32
_HIDDEN_SIZE = 128
_BATCH_SIZE = 32
_PADDING_WORD_INDEX = -1
_ONNX_INPUT_NAMES = ("states", "clues", "units", "words", "language")


class ScoringNetwork(nn.Module):
    """Scores an utterance from goodness of pronunciation (GOP) features and mean encoder states.

    The phone branch gets only the leading dimensions of the encoder state, because with more it
    overfits to the training speakers.
    """

    def __init__(self, gop_size: int, unit_count: int, language_count: int, seed: int) -> None:
        super().__init__()
        self._dropout_rng = np.random.default_rng(seed)
        # The expected phone and the language condition the hidden layers through shifts and gains.
        self.unit_embedding = nn.Embedding(unit_count, 5 * _HIDDEN_SIZE)
        self.language_embedding = nn.Embedding(language_count, 3 * _HIDDEN_SIZE)
        for embedding in (self.unit_embedding, self.language_embedding):
            nn.init.normal_(embedding.weight, std=0.2)
        self.gop_input = nn.Linear(gop_size, _HIDDEN_SIZE)
        self.phone_state_input = nn.Linear(_PHONE_STATE_SIZE, _HIDDEN_SIZE)
        self.phone_layer = nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE)
        self.phone_context = nn.Linear(3 * _HIDDEN_SIZE, _HIDDEN_SIZE)

        self.sentence_state_input = nn.Linear(SENTENCE_STATE_SIZE, _HIDDEN_SIZE)
        self.sentence_phone_input = nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE)
        self.sentence_context = nn.Linear(3 * _HIDDEN_SIZE, _HIDDEN_SIZE)
        self.sentence_head = nn.Sequential(
            nn.Linear(2 * _HIDDEN_SIZE, _HIDDEN_SIZE),
            nn.ReLU(),
            nn.Linear(_HIDDEN_SIZE, OUTPUT_COUNT - ACCURACY),
        )

        self.fusion_layer = nn.Linear(3 * _HIDDEN_SIZE + 1, _HIDDEN_SIZE)
        self.phone_word_head = nn.Linear(2 * _HIDDEN_SIZE, ACCURACY)

    def forward(
        self, states: Tensor, gop_features: Tensor, units: Tensor, words: Tensor, languages: Tensor
    ) -> Tensor:
        """Return logits (batch, phones, OUTPUTS). Word and sentence logits repeat for each phone.

        `states` is (batch, phones, SENTENCE_STATE_SIZE) and `gop_features` (batch, phones,
        gop_size). The others hold indices: `units` and `words` (batch, phones), `languages`
        (batch, 1).
        """
        mask = (words != _PADDING_WORD_INDEX)[..., None].float()
        word_pooling = (words[:, :, None] == words[:, None, :]).float()
        word_pooling = word_pooling / word_pooling.sum(-1, keepdim=True)

        def pool_sentence(values: Tensor) -> Tensor:
            return (values * mask).sum(1, keepdim=True) / mask.sum(1, keepdim=True)

        def apply_activation(values: Tensor) -> Tensor:
            return self._apply_dropout(functional.relu(values), 0.25) * mask

        phone_condition, sentence_condition = self.unit_embedding(units).split(
            [3 * _HIDDEN_SIZE, 2 * _HIDDEN_SIZE], -1
        )
        phone_condition = phone_condition + self.language_embedding(languages)
        shift, gop_gain, state_gain = phone_condition.chunk(3, -1)
        state = self.phone_state_input(self._apply_dropout(states[..., :_PHONE_STATE_SIZE], 0.5))
        phones = shift + self.gop_input(gop_features) * (1 + gop_gain) + state * (0.3 + state_gain)
        phones = phones + self.phone_layer(apply_activation(phones))
        phones = phones + self.phone_context(splice_context(apply_activation(phones)))
        phones = apply_activation(phones)

        shift, gain = sentence_condition.chunk(2, -1)
        hidden = self.sentence_state_input(self._apply_dropout(states, 0.4)) * (0.5 + gain)
        hidden = apply_activation(hidden + shift + self.sentence_phone_input(phones))
        hidden = apply_activation(self.sentence_context(splice_context(hidden)))
        sentence = self.sentence_head(pool_sentence(torch.cat([hidden, phones], -1))).float()

        accuracy = sentence[..., :1].detach().sigmoid() * 4 - 3
        summary = torch.cat([pool_sentence(phones), accuracy], -1) * mask
        fused = self.fusion_layer(torch.cat([phones, word_pooling @ phones, summary], -1))
        logits = self.phone_word_head(torch.cat([phones, apply_activation(fused)], -1))
        phone, word = logits.chunk(2, -1)
        return torch.cat([phone.float(), (word_pooling @ word).float(), sentence * mask], -1)

    def _apply_dropout(self, values: Tensor, probability: float) -> Tensor:
        if not self.training:
            return values
        # Draw the dropout mask as NumPy bytes, which is much faster on a CPU than PyTorch's
        # dropout.
        mask = self._dropout_rng.integers(0, 256, values.shape, np.uint8) >= 256 * probability
        return values * (torch.from_numpy(mask).to(values.dtype) / (1 - probability))

    @torch.no_grad()
    def compute_logits(self, examples: Sequence[TrainingExample]) -> list[Floats]:
        """Return logits of shape (phones, OUTPUTS) for each of `examples`."""
        batches = (examples[i : i + _BATCH_SIZE] for i in range(0, len(examples), _BATCH_SIZE))
        rows = (row for batch in batches for row in self(*_collate_inputs(batch)).numpy())
        return [row[: len(example.targets)] for row, example in zip(rows, examples, strict=True)]


class ScoringEnsemble(nn.Module):
    """Averages the logits of several scoring networks for one utterance, without a batch axis."""

    def __init__(self, members: Sequence[ScoringNetwork]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, *inputs: Tensor) -> Tensor:
        batch = [values[None] for values in inputs]
        return sum(member(*batch)[0] for member in self.members) / len(self.members)


def export_scoring_networks(
    networks: Sequence[ScoringNetwork], example: TrainingExample, path: Path
) -> None:
    """Write the ensemble of `networks` to the ONNX file `path`, tracing it on `example`."""
    inputs = [values[0] for values in _collate_inputs([example])]
    export_onnx(ScoringEnsemble(networks), dict(zip(_ONNX_INPUT_NAMES, inputs, strict=True)), path)


def _pad_arrays(arrays: Sequence[np.ndarray], padding_value: float = 0) -> Tensor:
    """Stack `arrays` of shape (phones, ...) into a tensor (batch, max phones, ...)."""
    return pad_sequence([torch.from_numpy(array) for array in arrays], True, padding_value)


def _collate_inputs(examples: Sequence[TrainingExample]) -> tuple[Tensor, ...]:
    """Return the padded arguments of `ScoringNetwork.forward` for a batch of `examples`."""
    return (
        _pad_arrays([example.features.states for example in examples]).float(),
        _pad_arrays([example.features.gop_features for example in examples]).float(),
        _pad_arrays([example.features.units for example in examples]),
        _pad_arrays([example.features.word_indices for example in examples], _PADDING_WORD_INDEX),
        torch.tensor([[example.language_index] for example in examples]),
    )


def _sample_batches(
    examples: Sequence[TrainingExample], batch_count: int, rng: np.random.Generator
) -> Iterator[list[TrainingExample]]:
    """Yield `batch_count` batches, drawing `examples` in proportion to their sampling weights."""
    weights = np.array([example.sampling_weight for example in examples])
    lengths = np.array([len(example.targets) for example in examples])
    # Examples are drawn three batches at a time and roughly sorted by length, to reduce padding.
    shape = (batch_count // 3 + 1, 3 * _BATCH_SIZE)
    indices = rng.choice(len(examples), shape, p=weights / weights.sum())
    order = (lengths[indices] * rng.uniform(0.6, 1.4, shape)).argsort()
    batches = np.take_along_axis(indices, order, 1).reshape(-1, _BATCH_SIZE)
    for batch in rng.permutation(batches)[:batch_count]:
        yield [examples[index] for index in batch]


def train_scoring_network(
    examples: Sequence[TrainingExample],
    unit_count: int,
    language_count: int,
    step_count: int,
    seed: int,
) -> ScoringNetwork:
    """Train one scoring network on `examples`, with a binary cross-entropy loss per output."""
    torch.manual_seed(seed)
    network = ScoringNetwork(
        examples[0].features.gop_features.shape[1], unit_count, language_count, seed
    )
    mean_phone_count = np.mean([len(example.targets) for example in examples])
    output_weights = torch.ones(OUTPUT_COUNT)
    output_weights[PHONE] = 2

    def compute_loss(batch: Sequence[TrainingExample]) -> Tensor:
        targets = _pad_arrays([example.targets for example in batch], np.nan)
        losses = functional.binary_cross_entropy_with_logits(
            network(*_collate_inputs(batch)).float(), targets.nan_to_num(), reduction="none"
        )
        return (losses * ~targets.isnan() * output_weights).sum() / (_BATCH_SIZE * mean_phone_count)

    batches = _sample_batches(examples, step_count, np.random.default_rng(seed))
    scheduler = create_linear_scheduler(network, step_count, learning_rate=2e-3, weight_decay=0.15)
    train_network(network, batches, compute_loss, scheduler, step_count)
    return network
