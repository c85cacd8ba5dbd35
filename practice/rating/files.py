"""Export writers for a round's ratings and machine scores."""

import json
from typing import IO

from practice.rating.models import Round
from practice.rating.queries import load_ratings
from scoring.agreement import build_ratings_table
from scoring.tables import stream_csv


def write_ratings(file: IO[bytes], round_id: int) -> None:
    """Write the CSV ratings file that `hardop agreement` reads."""
    ratings, _ = load_ratings(Round.objects.get(pk=round_id))
    header, rows = build_ratings_table(ratings)
    stream_csv(file, [header, *rows])


def write_scores(file: IO[bytes], round_id: int) -> None:
    """Write the JSON Lines file that `hardop agreement --scores` reads."""
    _, scores = load_ratings(Round.objects.get(pk=round_id))
    for item_id, measures in scores.items():
        file.write(json.dumps({"id": item_id, "status": "scored", **measures}).encode() + b"\n")
