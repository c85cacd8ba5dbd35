"""Cuts single words out of sentence recordings, as training data for one-word prompts."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from scoring.arrays import Floats
from scoring.audio.telephone import FRAME_SAMPLES, FRAMES_PER_SECOND, SAMPLE_RATE
from scoring.decoding.alignment import AlignedWord
from scoring.models.registry import get_model_directory, load_model
from scoring.training.augmentation import change_tempo, extract_excerpt
from scoring.training.corpus import Recording, apply_telephone_channel

_CORPUS_FRACTION = 0.6
_MIN_WORD_FRAMES = 20
# The lowest tempo factor for a word cut from a sentence. Such words are slowed down, because
# isolated words are spoken more slowly.
_MIN_TEMPO_FACTOR = 0.55


def extract_word_excerpts(corpus: Sequence[Recording]) -> Iterator[Recording]:
    """Yield one random word from each of a sample of `corpus`, located with the GMM model."""
    rng = random.Random(0)
    selected = rng.sample(corpus, int(_CORPUS_FRACTION * len(corpus)))
    for recording in tqdm(selected, desc="Extracting words", disable=None):
        model = load_model(get_model_directory(), recording.row.language, "paper")
        output = model.acoustic_model.compute_output(apply_telephone_channel(recording.samples))
        alignment = model.decoder.align_words(recording.words, output.log_likelihoods, strict=True)
        if alignment is None or alignment.coverage < 1:
            continue
        if candidates := [w for w in alignment.scored_words if w.end - w.start >= _MIN_WORD_FRAMES]:
            word = rng.choice(candidates)
            yield _create_word_recording(recording, word, _extract_samples(recording, word, rng))


def _extract_samples(recording: Recording, word: AlignedWord, rng: random.Random) -> Floats:
    """Return the 8 kHz audio (samples,) of `word`, randomly slowed down and padded with zeros."""
    start, end = word.start / FRAMES_PER_SECOND, word.end / FRAMES_PER_SECOND
    samples = extract_excerpt(recording.samples, SAMPLE_RATE, start, end)
    if rng.random() < 0.6:
        samples = change_tempo(samples, SAMPLE_RATE, round(rng.uniform(_MIN_TEMPO_FACTOR, 1), 2))
    return np.pad(samples, (rng.randint(0, 50) * FRAME_SAMPLES, 30 * FRAME_SAMPLES))


def _create_word_recording(source: Recording, word: AlignedWord, samples: Floats) -> Recording:
    """Return a recording of `samples`, with the text and ratings that `word` has in `source`."""
    row, prompt_word = source.row, source.words[word.index]
    cells = row.cells | {"text": prompt_word.text}
    if source.is_rated:
        start = sum(len(w.pronunciations[0].phones) for w in source.words[: word.index])
        ratings = row["phone_accuracy"].split()[start : start + len(word.phones)]
        cells["phone_accuracy"] = " ".join(ratings)
        cells["word_accuracy"] = row["word_accuracy"].split()[word.index]
    return Recording(replace(row, cells=cells), [prompt_word], samples, "excerpt")
