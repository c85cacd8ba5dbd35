"""Tests grapheme-to-phoneme (G2P) training and evaluation on tiny lexicons."""

import numpy as np
import pytest

from scoring.errors import InputError
from scoring.text.g2p import MODEL_FILE, G2PModel
from scoring.text.lexicon import TRUSTED_ROWS_FILE, Lexicon
from scoring.text.orthography import load_orthography
from scoring.training.g2p.entries import is_held_out, read_packaged_entries, read_reference_entries
from scoring.training.g2p.evaluation import evaluate_pronunciations
from scoring.training.g2p.recipe import (
    select_training_forms,
    train_g2p_model,
    train_g2p_models,
    write_trusted_rows,
)

# A training lexicon: 64 words of the form consonant + "a" + consonant, with their phones.
TOY_LEXICON = {f"{a}a{b}": f"{a} ɑ {b}" for a in "ptkmnlrs" for b in "ptkmnlrs"}


def write_lexicon(directory, entries):
    lines = "".join(f"{word}\t{phones}\n" for word, phones in entries.items())
    (directory / "nl-tiny.tsv").write_text(lines, "utf-8")


def test_evaluate_pronunciations_reports_token_and_type_accuracy(tmp_path):
    # In this reference lexicon, "maan" matches none of Hardop's pronunciation variants, and "vis"
    # matches one that is not the first.
    write_lexicon(tmp_path, {"lopen": "/'loː.pə/", "maan": "m ɑ n", "vis": "f ɪ s", "het": "ə t"})
    manifest = tmp_path / "manifest.tsv"
    manifest.write_text("language\ttext\nnl\tLopen, lopen, het maan huis.\n", "utf-8")
    lines = evaluate_pronunciations(tmp_path, [manifest]).splitlines()
    assert "5 running words, 0.0% of them guessed" in lines[0]
    assert lines[2].split()[-3:] == ["4", "75.00%", "50.00%"]
    assert lines[3].split()[-3:] == ["3", "66.67%", "33.33%"]


def test_select_training_forms_excludes_held_out_words(tmp_path):
    write_lexicon(tmp_path, TOY_LEXICON)
    orthography = load_orthography("nl")
    forms = select_training_forms(orthography, [], read_reference_entries(orthography, tmp_path))
    selected = {"".join(form.letters) for form in forms}
    assert any(map(is_held_out, TOY_LEXICON))
    assert selected & set(TOY_LEXICON) == {word for word in TOY_LEXICON if not is_held_out(word)}
    assert not any(map(is_held_out, selected))


def test_write_trusted_rows_keeps_only_rows_that_match_the_reference(tmp_path):
    orthography = load_orthography("nl")
    write_lexicon(tmp_path, {"zo": "z oː"})
    (tmp_path / MODEL_FILE).write_bytes((orthography.language.directory / MODEL_FILE).read_bytes())
    entries = [entry for entry in read_packaged_entries(orthography) if entry.word == "zo"]
    write_trusted_rows(
        orthography, entries, read_reference_entries(orthography, tmp_path), tmp_path
    )
    package = orthography.settings["lexicon_package"]
    assert len(Lexicon(package).get_transcriptions("zo")) == 2
    assert Lexicon(package, tmp_path / TRUSTED_ROWS_FILE).get_transcriptions("zo") == ["z o"]


def test_train_g2p_models_rejects_a_directory_without_a_reference_lexicon(tmp_path):
    with pytest.raises(InputError, match=r"nl-\*\.tsv"):
        train_g2p_models(tmp_path, tmp_path / "output")


def test_train_g2p_model_writes_a_model_that_predicts_held_out_words(train_extra, tmp_path):
    write_lexicon(tmp_path, TOY_LEXICON)
    orthography, output_directory = load_orthography("nl"), tmp_path / "nl"
    reference = read_reference_entries(orthography, tmp_path)
    train_g2p_model(orthography, [], reference, output_directory)
    model, strip_marks = (
        G2PModel(output_directory / MODEL_FILE, orthography.inventory),
        orthography.inventory.strip_marks,
    )
    expected = {e.word: strip_marks(e.form.codes) for e in reference if is_held_out(e.word)}
    assert expected
    assert {word: strip_marks(model.predict_forms(word)[0].codes) for word in expected} == expected
    assert (output_directory / TRUSTED_ROWS_FILE).exists()


def test_train_g2p_network_exports_weights_that_reproduce_its_training_words(train_extra, tmp_path):
    from scoring.training.g2p.network import train_g2p_network

    orthography = load_orthography("nl")
    entries = {"tak": "'tɑk", "taken": "'taː.kən", "kat": "'kɑt", "kanaal": "kaː.'naːl"}
    forms = {word: orthography.parse_entry(word, phones)[0] for word, phones in entries.items()}
    arrays = train_g2p_network(orthography, [*forms.values()] * 8, epoch_count=25)
    np.savez(tmp_path / MODEL_FILE, **arrays)
    model = G2PModel(tmp_path / MODEL_FILE, orthography.inventory)
    for word in ("taken", "kanaal"):
        assert model.predict_forms(word)[0] == forms[word]


def test_loading_a_g2p_model_with_another_phone_set_raises_value_error():
    english_model_path = load_orthography("en").language.directory / MODEL_FILE
    with pytest.raises(ValueError, match="does not fit"):
        G2PModel(english_model_path, load_orthography("nl").inventory)
