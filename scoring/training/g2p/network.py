"""Trains the G2P network, a bidirectional LSTM that labels each letter with phones and stress."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scoring.text.g2p import FORMAT_VERSION, LAYER_COUNT, STRESS_LEVEL_COUNT, build_letter_labels
from scoring.text.orthography import Orthography
from scoring.text.phones import PRIMARY, AlignedForm, get_stress, is_syllable_start
from scoring.training.optimization import train_network

_EMBEDDING_SIZE, _HIDDEN_SIZE = 48, 144
_BATCH_SIZE = 96
_PEAK_LEARNING_RATE = 6e-3
_MIN_LABEL_COUNT = 4
# Targets with this value, the default `ignore_index` of `cross_entropy`, add nothing to the loss.
_IGNORE_INDEX = -100


class G2PNetwork(nn.Module):
    """Predicts each letter's phone label, its stress level, and whether it starts a syllable."""

    def __init__(self, letter_count: int, label_count: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(letter_count, _EMBEDDING_SIZE)
        self.lstm = nn.LSTM(_EMBEDDING_SIZE, _HIDDEN_SIZE, LAYER_COUNT, bidirectional=True)
        self.output = nn.Linear(2 * _HIDDEN_SIZE, label_count + STRESS_LEVEL_COUNT + 1)

    def compute_loss(self, batch: Tensor) -> Tensor:
        """Return the mean loss per letter, multiplied by `len(batch) / _BATCH_SIZE`.

        `batch` has shape (words, 4, letters). Its second axis holds the letter indices, then the
        targets for phone label, stress level and syllable start.
        """
        letters, *targets = batch.permute(1, 2, 0)
        labels, stress, starts = (target.flatten() for target in targets)
        logits = self.output(self.lstm(self.embedding(letters))[0]).flatten(0, 1).float()
        stress_offset = -STRESS_LEVEL_COUNT - 1
        start_logits = nn.functional.pad(logits[:, -1:], (1, 0))
        loss = (
            cross_entropy(logits[:, :stress_offset], labels, reduction="sum")
            + 0.5 * cross_entropy(logits[:, stress_offset:-1], stress, reduction="sum")
            + 0.5 * cross_entropy(start_logits, starts, reduction="sum")
        ) / len(labels)
        return loss * len(batch) / _BATCH_SIZE

    def export_weights(self) -> dict[str, np.ndarray]:
        """Return the weights as float16 arrays, under their keys in `spelling.npz`."""

        def stack_directions(name: str) -> np.ndarray:
            """Return the LSTM parameter `name` as (2 directions, inputs, 4 × hidden size)."""
            stacked = torch.stack([getattr(self.lstm, name + end) for end in ("", "_reverse")])
            input_gate, forget_gate, cell_gate, output_gate = stacked.chunk(4, dim=1)
            # Halve the weights of the three sigmoid gates, because inference computes sigmoid(x) as
            # (1 + tanh(x / 2)) / 2.
            gates = torch.cat([input_gate / 2, forget_gate / 2, output_gate / 2, cell_gate], dim=1)
            return gates.detach().reshape(2, 4 * _HIDDEN_SIZE, -1).transpose(1, 2).numpy()

        arrays = {
            "embedding": self.embedding.weight.detach().numpy(),
            "output": self.output.weight.detach().numpy().T,
            "output_bias": self.output.bias.detach().numpy(),
        }
        for layer in range(LAYER_COUNT):
            arrays[f"input{layer}"] = stack_directions(f"weight_ih_l{layer}")
            arrays[f"recurrent{layer}"] = stack_directions(f"weight_hh_l{layer}")
            biases = [stack_directions(f"bias_{side}_l{layer}") for side in ("ih", "hh")]
            arrays[f"bias{layer}"] = biases[0] + biases[1]
        return {f"weight_{name}": a.astype(np.float16, order="C") for name, a in arrays.items()}


def _encode_form(
    orthography: Orthography, form: AlignedForm, label_indices: dict[str, int]
) -> list[list[int]]:
    """Return (4, letters): each letter's index, phone label, stress level and syllable start."""
    labels = build_letter_labels(form)
    has_stress = PRIMARY in map(get_stress, form.codes)
    has_syllables = any(map(is_syllable_start, form.codes))
    return [
        [orthography.alphabet.index(letter) for letter in "".join(form.letters)],
        [
            label_indices.get(orthography.inventory.strip_marks(label), _IGNORE_INDEX)
            for label in labels
        ],
        [
            max(map(get_stress, label)) if has_stress and label else _IGNORE_INDEX
            for label in labels
        ],
        [
            is_syllable_start(label[0]) if has_syllables and label else _IGNORE_INDEX
            for label in labels
        ],
    ]


def _iterate_batches(buckets: Sequence[Tensor], epoch_count: int) -> Iterator[Tensor]:
    """Yield shuffled batches for `epoch_count` epochs. Each bucket is (words, 4, letters)."""
    rng = random.Random(0)
    for _ in range(epoch_count):
        batches = [
            batch
            for bucket in buckets
            for batch in bucket[torch.randperm(len(bucket))].split(_BATCH_SIZE)
        ]
        rng.shuffle(batches)
        yield from batches


def train_g2p_network(
    orthography: Orthography, forms: Sequence[AlignedForm], epoch_count: int
) -> dict[str, np.ndarray]:
    """Train a network on the aligned pronunciations `forms`. Return `spelling.npz`'s arrays."""
    torch.manual_seed(0)
    counts = Counter(
        orthography.inventory.strip_marks(s) for form in forms for s in build_letter_labels(form)
    )
    labels = sorted(label for label, count in counts.items() if count >= _MIN_LABEL_COUNT)
    label_indices = {label: index for index, label in enumerate(labels)}
    by_length = defaultdict(list)
    for form in forms:
        example = _encode_form(orthography, form, label_indices)
        by_length[len(example[0])].append(example)
    # Words are bucketed by letter count, so that a batch needs no padding.
    buckets = [torch.from_numpy(np.array(examples)) for examples in by_length.values()]
    step_count = epoch_count * sum(len(bucket.split(_BATCH_SIZE)) for bucket in buckets)

    network = G2PNetwork(len(orthography.alphabet), len(labels))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _PEAK_LEARNING_RATE, step_count, pct_start=0.1, anneal_strategy="linear"
    )
    batches = _iterate_batches(buckets, epoch_count)
    train_network(network, batches, network.compute_loss, scheduler, step_count)
    return network.export_weights() | {
        "version": np.array(FORMAT_VERSION),
        "phones": np.array(orthography.inventory.phones),
        "alphabet": np.array(orthography.alphabet),
        "labels": np.array(
            [" ".join(orthography.inventory.decode_phones(label)) for label in labels]
        ),
    }
