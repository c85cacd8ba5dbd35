"""Splits speakers into folds, and trains a phone recognizer that holds out each fold.

The scoring network, the utterance verifier and the regression train on the outputs of a recognizer
for held-out speakers, because every speaker is unseen in production.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from scoring.arrays import Floats
from scoring.models.base import AcousticOutput
from scoring.training.corpus import Recording, Speaker
from scoring.training.neural.backend import LanguageBackend
from scoring.training.neural.encoded_corpus import Clip, EncodedCorpus
from scoring.training.neural.inventory import SharedUnits, count_shared_units
from scoring.training.neural.labels import FrameLabels
from scoring.training.neural.recognizer import PhoneRecognizer, train_recognizer

FOLD_COUNT = 4

SpeakerFolds = Mapping[Speaker, int]
"""Each speaker's fold index, from 0 to `FOLD_COUNT` - 1."""


def assign_folds(corpus: EncodedCorpus) -> SpeakerFolds:
    """Assign speakers to folds, balancing the folds' recording counts in each corpus directory."""
    recordings: dict[Recording, None] = dict.fromkeys(clip.recording for clip in corpus.clips)
    fold_sizes: Counter[tuple[Path, int]] = Counter()
    folds = {}
    for speaker, recording_count in Counter(r.speaker for r in recordings).most_common():
        directory = speaker.corpus_directory
        _, fold = min((fold_sizes[directory, fold], fold) for fold in range(FOLD_COUNT))
        folds[speaker] = fold
        fold_sizes[directory, fold] += recording_count
    return folds


def train_fold_recognizers(
    corpus: EncodedCorpus,
    folds: SpeakerFolds,
    labels: FrameLabels,
    shared_units: SharedUnits,
    step_count: int,
    checkpoint_paths: Sequence[Path],
) -> list[PhoneRecognizer]:
    """Return a recognizer for each of `checkpoint_paths`, training those whose file is missing.

    Recognizer `i` holds out fold `i`, so those from index `FOLD_COUNT` on train on all speakers.
    """
    recognizers = []
    for fold, path in enumerate(checkpoint_paths):
        if not path.exists():
            clips = [clip for clip in corpus.clips if folds[clip.recording.speaker] != fold]
            trained = train_recognizer(corpus, clips, labels, shared_units, step_count, seed=fold)
            torch.save(trained.state_dict(), path)
        recognizer = PhoneRecognizer(count_shared_units(shared_units)).eval()
        recognizer.load_state_dict(torch.load(path))
        recognizers.append(recognizer)
    return recognizers


@dataclass(frozen=True)
class HeldOutInference:
    """Runs each clip through the recognizer that was not trained on the clip's speaker."""

    corpus: EncodedCorpus
    folds: SpeakerFolds
    recognizers: Sequence[PhoneRecognizer]
    """The recognizers, indexed by the fold that each holds out."""
    backends: Mapping[str, LanguageBackend]
    """The backend for each language code."""

    def compute_frame_outputs(self, clip: Clip, states: Floats | None = None) -> AcousticOutput:
        """Return the acoustic model's output for `clip`.

        If `states` is given, it replaces the clip's cached encoder output. Its shape is (20 ms
        steps, STATE_SIZE).
        """
        states = self.corpus.read_states(clip) if states is None else states
        recognizer = self.recognizers[self.folds[clip.recording.speaker]]
        logits, ctc_logits = recognizer.compute_logits(states)
        return self.backends[clip.language].converter.convert_logits(logits, ctc_logits, states)
