"""Grapheme-to-phoneme (G2P) inference in NumPy: a bidirectional LSTM that labels each letter."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scoring.text.phones import (
    PRIMARY,
    SECONDARY,
    UNSTRESSED,
    AlignedForm,
    PhoneInventory,
    set_marks,
)

MODEL_FILE = "spelling.npz"
FORMAT_VERSION = 1
LAYER_COUNT = 2
STRESS_LEVEL_COUNT = 3
# A letter's second-best label yields an alternative pronunciation if its probability is at least
# this value.
_MIN_ALTERNATIVE_PROBABILITY = 0.15
_MAX_ALTERNATIVES = 2
# A vowel without primary stress gets secondary stress if its P(stressed) exceeds this.
_SECONDARY_STRESS_THRESHOLD = 0.4


def build_letter_labels(form: AlignedForm) -> list[str]:
    """Return each letter's training label in `form`: the phones whose spelling starts there."""
    labels = [""] * sum(map(len, form.letters))
    next_index = letter_index = 0
    for code, grapheme in zip(form.codes, form.letters, strict=True):
        if grapheme:
            letter_index, next_index = next_index, next_index + len(grapheme)
        labels[letter_index] += code
    return labels


def _compute_softmax(logits: np.ndarray) -> np.ndarray:
    """Return the softmax of each row of `logits`, shape (letters, classes)."""
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


class G2PModel:
    """Predicts phones, stress and syllable boundaries from a word's spelling."""

    def __init__(self, path: Path, inventory: PhoneInventory) -> None:
        with np.load(path, allow_pickle=False) as file:
            if file["version"] != FORMAT_VERSION or tuple(file["phones"]) != inventory.phones:
                raise ValueError(
                    f"{path} does not fit format version {FORMAT_VERSION} or the language's "
                    "phone inventory. Run `hardop train spelling`."
                )
            alphabet = str(file["alphabet"])
            self._letter_indices = {letter: index for index, letter in enumerate(alphabet)}
            self._labels = [
                inventory.encode_phones(label.split()) for label in file["labels"].tolist()
            ]
            self._weights = {
                name.removeprefix("weight_"): file[name].astype(np.float32)
                for name in file.files
                if name.startswith("weight_")
            }
        self._inventory = inventory
        self._has_vowel = np.array(
            [not inventory.vowel_codes.isdisjoint(label) for label in self._labels]
        )

    def predict_forms(self, word: str) -> list[AlignedForm]:
        """Return the likeliest pronunciation of `word`, then ones that differ at one letter.

        The list is empty if the model predicts that every letter is silent.
        """
        logits = self._compute_logits(word)
        probabilities = _compute_softmax(logits[:, : len(self._labels)])
        stress_probabilities = _compute_softmax(logits[:, len(self._labels) : -1])
        syllable_starts = (logits[:, -1] > 0).tolist()
        letter_indices = np.arange(len(word))
        best_labels = probabilities.argmax(axis=1)
        probabilities[letter_indices, best_labels] = 0
        second_labels = probabilities.argmax(axis=1)
        second_probabilities = probabilities[letter_indices, second_labels]
        hypotheses = [best_labels]
        for index in np.argsort(-second_probabilities)[:_MAX_ALTERNATIVES]:
            # Derive an alternative pronunciation only by substituting phones. Inserting or deleting
            # a phone at one letter is seldom consistent with the labels of the adjacent letters.
            is_substitution = (
                self._labels[best_labels[index]] and self._labels[second_labels[index]]
            )
            if is_substitution and second_probabilities[index] >= _MIN_ALTERNATIVE_PROBABILITY:
                hypotheses.append(np.where(letter_indices == index, second_labels, best_labels))
        forms = [
            self._decode_labels(word, labels, stress_probabilities, syllable_starts)
            for labels in hypotheses
        ]
        return [form for form in forms if form.codes]

    def _decode_labels(
        self,
        word: str,
        labels: np.ndarray,
        stress_probabilities: np.ndarray,
        syllable_starts: Sequence[bool],
    ) -> AlignedForm:
        """Build the pronunciation of `word` from its per-letter predictions.

        `labels` has shape (letters,), and `stress_probabilities` (letters, stress levels).
        """
        primary_index = int((stress_probabilities[:, PRIMARY] * self._has_vowel[labels]).argmax())
        is_stressed = (
            stress_probabilities[:, UNSTRESSED] < 1 - _SECONDARY_STRESS_THRESHOLD
        ).tolist()
        codes = ""
        # The index of each phone's first letter, or -1 for a phone that has no letters of its own.
        grapheme_starts = []
        for letter_index, label in enumerate(labels.tolist()):
            stress = SECONDARY if is_stressed[letter_index] else UNSTRESSED
            if letter_index == primary_index:
                stress = PRIMARY
            for offset, code in enumerate(self._labels[label]):
                is_vowel = code in self._inventory.vowel_codes
                syllable_start = syllable_starts[letter_index] and offset == 0
                codes += set_marks(code, stress if is_vowel else UNSTRESSED, syllable_start)
                stress = UNSTRESSED if is_vowel else stress
                grapheme_starts.append(-1 if offset else letter_index)
        graphemes, end = [], len(word)
        for start in reversed([0, *grapheme_starts[1:]] if grapheme_starts else []):
            graphemes.append(word[start:end] if start >= 0 else "")
            end = start if start >= 0 else end
        return AlignedForm(codes, tuple(reversed(graphemes)))

    def _compute_logits(self, word: str) -> np.ndarray:
        """Run the network. Return shape (letters, phone labels + stress levels + 1).

        The last column is the logit that a syllable starts at the letter.
        """
        states = self._weights["embedding"][[self._letter_indices[letter] for letter in word]]
        for layer_index in range(LAYER_COUNT):
            states = self._run_lstm_layer(states, layer_index)
        return states @ self._weights["output"] + self._weights["output_bias"]

    def _run_lstm_layer(self, inputs: np.ndarray, layer_index: int) -> np.ndarray:
        """Map `inputs`, shape (letters, features), to states of shape (letters, 2 * hidden size).

        Both directions run as one batch. The gate order is input, forget, output, candidate.
        """
        recurrent_weights = self._weights[f"recurrent{layer_index}"]
        size = recurrent_weights.shape[1]
        projected = inputs @ self._weights[f"input{layer_index}"]
        projected = projected + self._weights[f"bias{layer_index}"]
        step_inputs = np.stack([projected[0], projected[1, ::-1]], axis=1)[:, :, None]
        outputs = np.zeros((len(inputs) + 1, 2, 1, size), np.float32)
        cell = np.zeros((2, 1, size), np.float32)
        for step, step_input in enumerate(step_inputs):
            # One tanh serves all gates: sigmoid(x) = (tanh(x / 2) + 1) / 2, and the weights of the
            # three sigmoid gates are stored halved.
            activations = np.tanh(step_input + outputs[step] @ recurrent_weights)
            gates = activations[..., : 3 * size] * 0.5 + 0.5
            candidate = activations[..., 3 * size :]
            cell = gates[..., size : 2 * size] * cell + gates[..., :size] * candidate
            np.multiply(gates[..., 2 * size :], np.tanh(cell), out=outputs[step + 1])
        return np.concatenate([outputs[1:, 0, 0], outputs[:0:-1, 1, 0]], axis=1)
