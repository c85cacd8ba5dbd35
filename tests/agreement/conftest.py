import numpy as np
import pandas as pd
import pytest

from scoring.agreement import PARTS, Item, MachineScores, Rating, allocate_tasks

GROUPS = {"ph": ["a", "b", "c"], "st": ["d", "e", "f"]}
BIAS = {"a": 0, "b": 0.3, "c": -0.3, "d": 1.5, "e": -1.5, "f": 0}
NOISE = {"a": 0.4, "b": 0.6, "c": 0.8, "d": 0.5, "e": 0.5, "f": 1}


class Experiment:
    """A simulated rating round: tasks are allocated to raters with known bias and noise."""

    groups, bias, noise = GROUPS, BIAS, NOISE

    def __init__(self, speaker_count, sets_per_speaker, plan=None):
        rng = np.random.default_rng(0)
        self.true_scores, self.scores, items = {}, {}, {}
        for speaker in range(speaker_count):
            native = speaker % 4 == 0
            sounds, pace = rng.normal(2 * native, 1, 2)
            for number in range(sets_per_speaker):
                item_id = f"{speaker}-{number}"
                items[item_id] = Item(item_id, f"s{speaker}", native, sounds)
                op = 5 + 0.5 * sounds + 0.9 * pace
                self.true_scores[item_id] = {
                    "op": op,
                    "sq": 5 + sounds,
                    "fl": 5 + pace,
                    "sr": pace - 1,
                }
                error = rng.normal(0, 0.3, 5)
                self.scores[item_id] = MachineScores(
                    td=30 - 2 * pace + 5 * error[0],
                    ros=9 + pace + error[1],
                    lr=error[2],
                    sounds=7 + sounds + error[3],
                    op=op + error[4],
                )
        self.ratings = []
        tasks_by_rater = allocate_tasks(
            list(items.values()), GROUPS, seed=0, plan=plan
        ).tasks_by_rater
        for group, rater in (
            (group, rater) for group, raters in GROUPS.items() for rater in raters
        ):
            for part, scales in PARTS.items():
                for item in (
                    items[task.id] for task in tasks_by_rater[rater][part] if task.kind != "anchor"
                ):
                    scores = {
                        scale: self.true_scores[item.id][scale]
                        + rng.normal(BIAS[rater], NOISE[rater])
                        for scale in scales
                    }
                    rating = Rating(item.id, rater, scores, item.speaker, group, item.native)
                    self.ratings.append(rating)

    def to_data_frame(self):
        """Return a row per score. `repetition` is 0 for a first score and 1 for a repeat."""
        rows = [
            vars(rating) | {"scale": scale, "score": score}
            for rating in self.ratings
            for scale, score in rating.scores.items()
        ]
        frame = pd.DataFrame(rows).drop(columns="scores")
        return frame.assign(repetition=frame.groupby(["id", "rater", "scale"]).cumcount())


@pytest.fixture(scope="session")
def make_experiment():
    return Experiment


@pytest.fixture(scope="session")
def paper_sized_experiment():
    return Experiment(80, 2)
