import json

import pytest

from practice.commands.cli import main
from scoring.agreement import analyse_ratings, build_ratings_table
from scoring.agreement.files import read_ratings
from scoring.tables import write_csv, write_xlsx

# For Cronbach's α: the two raters' variances sum to 38/3, and the variance of the totals is 74/3.
OP = {"Zoë": [2, 4, 6, 8], "Jo": [1.5, 4.5, 4.5, 7.5]}
RATINGS = "id\trater\top\n" + "".join(
    f"0{n}\t{rater}\t{score}\n" for rater, scores in OP.items() for n, score in enumerate(scores)
)


@pytest.fixture
def agreement_command(tmp_path, capsys):
    def run_command(ratings, *options, results=None):
        (tmp_path / "r.tsv").write_text(ratings, "utf-8")
        if results is not None:
            (tmp_path / "s.jsonl").write_text(results, "utf-16")
            options += ("--scores", str(tmp_path / "s.jsonl"))
        exit_code = main(["agreement", str(tmp_path / "r.tsv"), *options])
        out, error = capsys.readouterr()
        return error if exit_code else out

    return run_command


def build_results_jsonl(ids):
    scored = [
        {"id": id, "status": "scored", "ros": 2 * n, "words": [{"phones": [{"score": n}]}]}
        for n, id in enumerate(ids)
    ]
    return "\n".join(map(json.dumps, [*scored, {"id": "x", "status": "error", "ros": None}]))


@pytest.mark.parametrize(
    "ratings",
    [
        RATINGS,
        RATINGS.replace("\t", ";").replace(".", ",").replace("id;rater;op", "ID; Rater;Total"),
        RATINGS.replace("Zoë", "ZOE\u0308.", 1),
        RATINGS + "00\tJo\t9\n04\tJo\t3\n04\tZoë\tn/a\n",
    ],
)
def test_agreement_command_computes_alpha_from_first_scores_on_overlap(agreement_command, ratings):
    report = json.loads(agreement_command(ratings, "--json"))
    assert report["interrater_alpha"] == {"op": pytest.approx(2 * (1 - (38 / 3) / (74 / 3)))}


def test_agreement_command_matches_ids_without_leading_zeros(agreement_command):
    output = agreement_command(
        RATINGS.replace("\n0", "\n"), results=build_results_jsonl(["00", "01", "02", "03"])
    )
    assert "scored 4" in output
    assert "ROS follows OP best" in output


@pytest.mark.parametrize(
    ("ratings", "scores", "message"),
    [
        (RATINGS + "9\tJo\tgood", None, "line 10: op must be a number from 0 to 10, not 'good'"),
        (RATINGS + "9\tJo\t77", None, "line 10: op must be a number from 0 to 10, not '77'"),
        ("id,rater,sr\n1,a,-6", None, "line 2: sr must be a number from -5 to 5, not '-6'"),
        ("id,rater,op\n1,a,7,5", None, "line 2: The row has more cells"),
        ("id,rater,op\n1,,7", None, "line 2: The row has no rater"),
        ("id,rater,op,native\n1,a,7,\x1b", None, "line 2: native must be yes or no, not '\\x1b'"),
        (
            "id,rater,op,speaker\n1,a,7,p\n1,b,7,q",
            None,
            "'q' for item '1', which contradicts line 2",
        ),
        ("id,rater,op,group\n1,a,7,g\n1,b,7,", None, "line 3: The row has no group"),
        ("id,rater,op\n", None, "holds no ratings"),
        ("id,rater,mark\n", None, "one or more of op, sq, fl, sr"),
        (RATINGS, "00  OP 8.9", "line 1: '00  OP 8.9' is no result"),
        (RATINGS, '{"id": "00", "ros": NaN}', "line 1"),
        (RATINGS, '\n{"id": "00", "ros": "9"}', "line 2"),
        (RATINGS, build_results_jsonl(["00", "00"]), "line 2: '00' has two different results"),
        (RATINGS, build_results_jsonl(["other"]), "no scored result with the id of a rated item"),
    ],
)
def test_agreement_command_error_names_line_and_value(agreement_command, ratings, scores, message):
    assert message in agreement_command(ratings, results=scores)


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_read_ratings_round_trips_exported_table(make_experiment, tmp_path, write):
    ratings = make_experiment(8, 1).ratings
    for rating in ratings:
        rating.scores.update({s: min(max(round(x, 1), 1), 5) for s, x in rating.scores.items()})
    (tmp_path / "round").write_bytes(write(*build_ratings_table(ratings)))
    assert read_ratings(tmp_path / "round") == ratings
    assert set(analyse_ratings(ratings).to_dict()["interrater_alpha"]) == {"ph", "st"}
