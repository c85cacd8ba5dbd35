"""Implements `hardop train spelling`: trains G2P models, and validates the packaged lexicons."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from scoring.errors import InputError
from scoring.language import list_language_codes
from scoring.text.affixes import Affix
from scoring.text.g2p import MODEL_FILE, G2PModel
from scoring.text.lexicon import TRUSTED_ROWS_FILE, Lexicon
from scoring.text.orthography import Orthography, load_orthography, read_language_settings
from scoring.text.phones import PRIMARY, AlignedForm, get_stress
from scoring.training.g2p.entries import (
    LexiconEntry,
    is_held_out,
    read_packaged_entries,
    read_reference_entries,
    read_reference_rows,
)

_MAX_IRREGULAR_STEPS = 3
# Words with up to this many letters appear twice in the training data, because short words are much
# more frequent in running text than in a lexicon.
_SHORT_WORD_LETTERS = 7
_MAX_INFLECTED_FORMS = 25_000


def train_g2p_models(lexicon_directory: Path, output_directory: Path) -> None:
    """Train every language's G2P model, and write it to `output_directory/<language>/`."""
    orthographies = [load_orthography(code) for code in list_language_codes()]
    for orthography in orthographies:
        code = orthography.language.code
        if orthography.settings["vet_lexicon"] and not read_reference_rows(lexicon_directory, code):
            raise InputError(f"{lexicon_directory} has no lexicon named {code}-*.tsv.")
    for orthography in orthographies:
        packaged = read_packaged_entries(orthography)
        reference = read_reference_entries(orthography, lexicon_directory)
        train_g2p_model(
            orthography, packaged, reference, output_directory / orthography.language.code
        )


def train_g2p_model(
    orthography: Orthography,
    packaged: Sequence[LexiconEntry],
    reference: Sequence[LexiconEntry],
    output_directory: Path,
) -> None:
    """Train one language's letter-to-sound model, and write it to `spelling.npz`.

    If the language's `vet_lexicon` setting is true, also write `trusted_rows.npz`, which marks the
    lexicon rows that are reliable enough to load.
    """
    # Import the network here, so that the rest of this module works without PyTorch, which only the
    # `train` extra installs.
    from scoring.training.g2p.network import train_g2p_network

    reference = [entry for entry in reference if not is_held_out(entry.word)]
    forms = select_training_forms(orthography, packaged, reference)
    output_directory.mkdir(parents=True, exist_ok=True)
    arrays = train_g2p_network(orthography, forms, orthography.settings["epochs"])
    np.savez_compressed(output_directory / MODEL_FILE, allow_pickle=False, **arrays)
    if orthography.settings["vet_lexicon"]:
        write_trusted_rows(orthography, packaged, reference, output_directory)


def select_training_forms(
    orthography: Orthography, packaged: Sequence[LexiconEntry], reference: Sequence[LexiconEntry]
) -> list[AlignedForm]:
    """Return the pronunciations to train on: regularly spelled entries and their inflections.

    Words that are held out for evaluation are excluded.
    """
    if orthography.settings["vet_lexicon"]:
        reference_words = {entry.word for entry in reference}
        # Exclude the packaged lexicon's entries without a stress mark, because they have the most
        # transcription errors.
        packaged = [
            entry
            for entry in packaged
            if entry.word not in reference_words
            and not entry.irregular_step_count
            and _find_stressed_syllable(orthography, entry.form) >= 0
        ]
    entries = [e for e in (*reference, *packaged) if e.irregular_step_count <= _MAX_IRREGULAR_STEPS]
    common_words = {entry.word for entry in entries if not entry.is_name}
    forms = list(
        dict.fromkeys(
            entry.form
            for entry in entries
            if not is_held_out(entry.word) and not (entry.is_name and entry.word in common_words)
        )
    )
    settings = read_language_settings(orthography.language, "affixes")
    if not settings["train_on"]:
        return forms
    affixes = [Affix(orthography, entry) for entry in settings["affixes"]]
    forms += islice(_generate_inflections(affixes, forms), _MAX_INFLECTED_FORMS)
    return forms + [form for form in forms if len("".join(form.letters)) <= _SHORT_WORD_LETTERS]


def _generate_inflections(
    affixes: Sequence[Affix], forms: Sequence[AlignedForm]
) -> Iterator[AlignedForm]:
    """Yield `forms` with `affixes` attached. Prompts have inflected words that lexicons lack."""
    stems = {"".join(form.letters): form for form in reversed(forms)}
    for stem, form in random.Random(0).sample(list(stems.items()), len(stems)):
        for affix in affixes:
            word = affix.add_suffix(stem)
            if word and word not in stems and not is_held_out(word) and "'" not in word:
                yield from filter(None, [affix.derive_form(word, form)])


def _find_stressed_syllable(orthography: Orthography, form: AlignedForm) -> int:
    """Return the index of the syllable of `form` with primary stress, or -1 if none is marked."""
    levels = [
        get_stress(sound) for sound in form.codes if sound in orthography.inventory.vowel_codes
    ]
    return levels.index(PRIMARY) if PRIMARY in levels else -1


def write_trusted_rows(
    orthography: Orthography,
    packaged: Sequence[LexiconEntry],
    reference: Sequence[LexiconEntry],
    model_directory: Path,
) -> None:
    """Write `trusted_rows.npz`, a boolean mask over the rows of the packaged lexicon.

    A row is trusted if it agrees with `reference` or, for a word that `reference` lacks, with the
    G2P model in `model_directory`.
    """
    model = G2PModel(model_directory / MODEL_FILE, orthography.inventory)
    forms_by_word = defaultdict(list)
    for entry in reference:
        forms_by_word[entry.word].append(entry.form)
    strip_marks = orthography.inventory.strip_marks
    trusted = np.zeros(len(Lexicon(orthography.settings["lexicon_package"]).words), bool)
    for entry in tqdm(packaged, desc=f"{orthography.language.name} lexicon", mininterval=2):
        reference_forms = forms_by_word.get(entry.word, [])
        expected = {
            strip_marks(form.codes) for form in reference_forms or model.predict_forms(entry.word)
        }
        stresses = {_find_stressed_syllable(orthography, form) for form in reference_forms} - {-1}
        stress_matches = not stresses or (
            _find_stressed_syllable(orthography, entry.form) in {-1, *stresses}
        )
        trusted[entry.row_index] = strip_marks(entry.form.codes) in expected and stress_matches
    np.savez_compressed(model_directory / TRUSTED_ROWS_FILE, trusted=trusted)
