"""Tests of the `hardop` subcommands in `scoring.cli`, and of manifest parsing."""

import argparse
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from scoring.assessment.rounding import round_score
from scoring.cli.parser import add_commands
from scoring.errors import InputError
from scoring.language import LANGUAGES_DIRECTORY
from scoring.models.registry import load_regression
from scoring.tables.manifest import read_manifest


@pytest.fixture
def run_command(capsys):
    def run_subcommand(*arguments):
        parser = argparse.ArgumentParser()
        add_commands(parser.add_subparsers())
        args = parser.parse_args(map(str, arguments))
        assert args.run(args) == 0
        return capsys.readouterr().out

    return run_subcommand


def parse_json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def write_table(path, header, rows):
    path.write_text("\n".join("\t".join(map(str, row)) for row in [header.split(), *rows]), "utf-8")
    return path


def test_pronounce_command_prints_json_and_ipa(run_command):
    (word,) = json.loads(run_command("pronounce", "--language", "nl", "huis", "--json"))
    assert (word["text"], word["guessed"]) == ("huis", False)
    assert word["pronunciations"][0] == ["ɦ", "œy", "s"]
    assert run_command("pronounce", "--language", "NL", "tafel").startswith("tafel\tˈtaː.fəl")


def test_score_command_gives_same_result_for_file_manifest_and_samples(
    run_command, takes, manifest, model
):
    take = takes["nl-huis"]
    arguments = ["score", "--language", "nl", "--text", take.text, take.path, "--model", model]
    (file_result,) = parse_json_lines(run_command(*arguments, "--json"))
    manifest_results = parse_json_lines(
        run_command("score", "--manifest", manifest, "--json", "--model", model)
    )
    assert [result["id"] for result in manifest_results] == list(takes)
    assert file_result == manifest_results[0]
    assert file_result["td"] == take.score_audio(model).td
    text_output = run_command(*arguments)
    assert f"{round_score(file_result['op']):.1f}  overall pronunciation" in text_output
    assert "not yet checked against raters" in text_output


def test_score_command_reports_invalid_rows_and_scores_the_rest(run_command, takes, tmp_path):
    take = takes["nl-huis"]
    rows = {
        "Cannot open": ("absent.wav", "nl", take.text),
        "Unknown language": (take.path, "fr", take.text),
        "no text": (take.path, "nl"),
        "no words": (take.path, "nl", "..."),
        "more cells": (take.path, "nl", "Het", "", "huis"),
        "2 words, but the phones have 1": (take.path, "en", "a house", "AH0"),
        "null byte": ("a\0b", "nl", take.text),
        "good": (take.path, "NL", take.text),
    }
    manifest_path = write_table(
        tmp_path / "m.tsv",
        "id audio language text phones",
        [(row_id, *cells) for row_id, cells in rows.items()],
    )
    *invalid_results, valid_result = parse_json_lines(
        run_command("score", "--manifest", manifest_path, "--json")
    )
    assert (valid_result["status"], len(invalid_results)) == ("scored", len(rows) - 1)
    for result in invalid_results:
        assert (result["status"], result["op"]) == ("error", None)
        assert result["id"] in result["message"]


def test_score_command_names_manifest_line_with_unclosed_quote(run_command, tmp_path):
    rows = [(1, "a.wav", "nl", "ja"), (2, "b.wav", "nl", '"nee'), (3, "c.wav", "nl", "ja")]
    manifest_path = write_table(tmp_path / "m.tsv", "id audio language text", rows)
    with pytest.raises(InputError, match=r"m\.tsv has invalid or ambiguous quoting .* on line 3 "):
        run_command("score", "--manifest", manifest_path)


def test_add_commands_imports_no_slow_dependency():
    code = (
        "import argparse, sys; from scoring.cli.parser import add_commands; "
        "add_commands(argparse.ArgumentParser().add_subparsers()); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "scoring.cli.score" in modules
    assert not {"numpy", "numba", "onnxruntime", "av", "torch", "django"} & set(modules)


def test_score_command_returns_one_entry_per_manifest_phone(run_command, takes, tmp_path, model):
    take = takes["en-train"]
    phones = (
        "M AY1 | S IH1 S T ER0 | T EY1 K S | DH IY0 | ER1 L IY0 | T R EY1 N | T AH0 | W ER1 K"
        " | Y EH1 S T ER0 D EY0"
    )
    row = ("a", take.path, "en", f"{take.text} yesterday", phones)
    manifest_path = write_table(tmp_path / "m.tsv", "id audio language text phones", [row])
    (result,) = parse_json_lines(
        run_command("score", "--manifest", manifest_path, "--json", "--model", model)
    )
    assert [len(word["phones"]) for word in result["words"]] == [
        len(word.split()) for word in phones.split("|")
    ]
    assert [phone["phone"] for phone in result["words"][0]["phones"]] == ["m", "aɪ"]
    assert result["words"][-1]["status"] == "omitted"


def write_offset_regression(path, language):
    """Write the default regression of `language` to `path`, with its OP intercept lowered by 2."""
    default_regression = load_regression(LANGUAGES_DIRECTORY, language, "paper")
    op = replace(
        default_regression.scales["op"], intercept=default_regression.scales["op"].intercept - 2
    )
    replace(
        default_regression, version="school-1", scales=default_regression.scales | {"op": op}
    ).write(path)
    return path


def test_score_command_output_is_independent_of_job_count(takes, tmp_path):
    rows = [
        (index, take.path, take.language, take.text)
        for index, take in enumerate(list(takes.values()) * 20)
    ]
    manifest_path = write_table(tmp_path / "m.tsv", "id audio language text", rows)
    command = [shutil.which("hardop", path=sys.exec_prefix + "/bin") or "hardop", "score", "--json"]
    command += [
        "--model",
        "paper",
        "--regression",
        write_offset_regression(tmp_path / "r.json", "nl"),
    ]
    serial_output, parallel_output = (
        subprocess.check_output([*command, "--manifest", manifest_path, "--jobs", jobs])
        for jobs in "12"
    )
    assert serial_output == parallel_output
    assert [result["id"] for result in parse_json_lines(serial_output)] == [
        str(index) for index in range(120)
    ]
    for (_, _, language, _), result in zip(rows, parse_json_lines(parallel_output), strict=True):
        if language == "nl":
            assert result["regression"] == "school-1"
        else:
            assert "was fitted for nl-paper" in result["message"]


def test_score_command_applies_and_validates_regression_option(run_command, takes, tmp_path):
    take = takes["nl-markt"]
    arguments = ["score", "--language", "nl", "--text", take.text, take.path, "--model", "paper"]
    regression_path = write_offset_regression(tmp_path / "r.json", "nl")
    (default_result,) = parse_json_lines(run_command(*arguments, "--json"))
    (calibrated_result,) = parse_json_lines(
        run_command(*arguments, "--json", "--regression", regression_path)
    )
    assert (calibrated_result["regression"], calibrated_result["sq"]) == (
        "school-1",
        default_result["sq"],
    )
    assert calibrated_result["op"] == pytest.approx(default_result["op"] - 2, abs=0.011)
    message_by_path = {
        write_offset_regression(tmp_path / "en.json", "en"): "fitted for en-paper",
        tmp_path / "absent.json": "Cannot open",
        take.path: "not a regression",
    }
    for path, message in message_by_path.items():
        with pytest.raises(InputError, match=message):
            run_command(*arguments, "--regression", path)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("id\taudio\tlanguage\ttext\n1\ta.wav\tnl\tEén café, graag\n", "utf-8"),
        ('ID,Audio,Language,Text\r\n1,a.wav,nl,"Eén café, graag"\r\n,,,\r\n', "utf-8-sig"),
        ("Klas 2\n\nid; audio;language;text\n\n1; a.wav;nl;Eén café, graag", "cp1252"),
        ('"text"\t"id"\t"language"\t"audio"\rEén café, graag\t1\tnl\ta.wav\r', "utf-16"),
    ],
)
def test_read_manifest_detects_encoding_delimiter_and_header(tmp_path, content, encoding):
    (tmp_path / "m.tsv").write_bytes(content.encode(encoding))
    (row,) = read_manifest(tmp_path / "m.tsv")
    assert row.cells == {"id": "1", "audio": "a.wav", "language": "nl", "text": "Eén café, graag"}
    assert row.audio_path == tmp_path / "a.wav"


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("number file", "has no header row with the columns id, audio, language, text."),
        ("id audio text", "is missing required columns: language."),
        ("id file language sentence", "is missing required columns: audio, text."),
    ],
)
def test_read_manifest_names_the_missing_columns(tmp_path, header, message):
    path = write_table(tmp_path / "m.tsv", header, [(1, "a.wav")])
    with pytest.raises(InputError) as raised:
        read_manifest(path)
    assert str(raised.value) == f"{path} {message}"


@pytest.mark.parametrize("command", ["score", "evaluate"])
def test_command_rejects_a_manifest_without_rows(run_command, tmp_path, command):
    path = write_table(tmp_path / "m.tsv", "id audio language text", [])
    with pytest.raises(InputError, match="has a header row but no recordings"):
        run_command(command, "--manifest", path)


def test_evaluate_command_prints_correlations_with_ratings(run_command, takes, tmp_path):
    op_scores = [take.score_audio("paper").op for take in takes.values()]
    rows = [
        (name, take.path, take.language, take.text, name, 20 - 2 * op, 7)
        for (name, take), op in zip(takes.items(), op_scores, strict=True)
    ]
    rows.append(("x", "absent.wav", "nl", "ja", "x", 5, 5))
    manifest_path = write_table(
        tmp_path / "m.tsv", "id audio language text speaker total fluency", rows
    )
    (metrics,) = parse_json_lines(
        run_command("evaluate", manifest_path, "--json", "--model", "paper")
    )
    assert metrics["share scored"] == pytest.approx(6 / 7)
    assert metrics["r OP with total, per speaker"] == pytest.approx(-1, abs=0.01)
    assert metrics["r FL with fluency"] is None
    assert "too little data" in run_command(
        "evaluate", "--manifest", manifest_path, "--model", "paper"
    )


def test_scoring_rejects_missing_model_and_mismatched_regression(takes, tmp_path, monkeypatch):
    (tmp_path / "nl").mkdir()
    monkeypatch.setenv("HARDOP_MODEL_DIR", str(tmp_path))
    with pytest.raises(InputError, match=r"Cannot open .*paper\.npz"):
        takes["nl-huis"].score_audio("paper")
    shutil.copy(LANGUAGES_DIRECTORY / "nl" / "paper.npz", tmp_path / "nl")
    shutil.copy(LANGUAGES_DIRECTORY / "en" / "paper.regression.json", tmp_path / "nl")
    with pytest.raises(InputError, match="fitted for en-paper-1, not for nl-paper-1"):
        takes["nl-huis"].score_audio("paper")
