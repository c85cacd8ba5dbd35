from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.agreement import PARTS, Item, Plan, allocate_tasks, build_default_plan
from scoring.errors import InputError


def build_items(sets_per_speaker, natives=0):
    return [
        Item(f"{speaker}-{n}", str(speaker), speaker < natives, level=speaker)
        for speaker, sets in enumerate(sets_per_speaker)
        for n in range(sets)
    ]


def get_task_ids(tasks, kind):
    return [task.id for task in tasks if task.kind == kind]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(1, 4), min_size=1, max_size=60),
    st.lists(st.integers(1, 4), min_size=1, max_size=3),
    st.integers(0, 5),
    st.integers(0, 1000),
)
def test_allocate_tasks_covers_every_item_and_follows_the_plan(sets, group_sizes, natives, seed):
    items = build_items(sets, natives)
    speaker = {item.id: item.speaker for item in items}
    groups = {f"g{g}": [f"r{g}{n}" for n in range(size)] for g, size in enumerate(group_sizes)}
    allocation, plan = allocate_tasks(items, groups, seed=seed), build_default_plan(items)
    assert allocation == allocate_tasks(items[::-1], groups, seed=seed)
    overlap = set(allocation.overlap)
    assert len(overlap) == plan.overlap
    assert len({speaker[item_id] for item_id in overlap}) == min(plan.overlap, len(sets))
    for raters in groups.values():
        own_items = {
            rater: set(get_task_ids(allocation.tasks_by_rater[rater]["overall"], "first")) - overlap
            for rater in raters
        }
        assert Counter(
            item_id for item_ids in own_items.values() for item_id in item_ids
        ) == Counter(speaker.keys() - overlap)
        rater_counts = Counter(
            speaker_id
            for item_ids in own_items.values()
            for speaker_id in {speaker[item_id] for item_id in item_ids}
        )
        assert set(rater_counts.values()) <= {1}
        assert max(map(len, own_items.values())) - min(map(len, own_items.values())) <= max(sets)
        for rater, tasks in (
            (rater, allocation.tasks_by_rater[rater][part]) for rater in raters for part in PARTS
        ):
            assert sorted(get_task_ids(tasks, "first")) == sorted(own_items[rater] | overlap)
            anchors = get_task_ids(tasks[: plan.anchors], "anchor")
            assert (
                len({speaker[item_id] for item_id in anchors})
                == len(get_task_ids(tasks, "anchor"))
                == plan.anchors
            )
            repeats = get_task_ids(tasks, "repeat")
            assert len(overlap.intersection(repeats)) == len(repeats) == plan.repeats
            index_by_task = {(task.id, task.kind): n for n, task in enumerate(tasks)}
            for item_id in repeats:
                assert index_by_task[item_id, "repeat"] - index_by_task[item_id, "first"] >= min(
                    4, len(items)
                )


def test_allocate_tasks_reproduces_the_papers_design():
    items = build_items([2] * 80, natives=20)
    assert build_default_plan(items) == Plan(overlap=44, repeats=12, anchors=5)
    allocation = allocate_tasks(items, {"ph": ["a", "b", "c"]}, seed=1)
    natives = {item.id for item in items if item.native}
    assert len(natives.intersection(allocation.overlap)) == 11
    for parts in allocation.tasks_by_rater.values():
        rated = get_task_ids(parts["overall"], "first")
        assert len(natives.intersection(rated)) / len(rated) == pytest.approx(0.25, abs=0.03)
        assert parts["overall"] != parts["specific"]
        # The anchors (reference items that every rater scores) include the lowest-ranked learner,
        # speaker 20, and the highest-ranked native speaker, 19.
        assert {"20", "19"} <= {
            item_id.split("-")[0] for item_id in get_task_ids(parts["overall"], "anchor")
        }
    assert allocation != allocate_tasks(items, {"ph": ["a", "b", "c"]}, seed=2)


def test_build_default_plan_scales_down_for_few_items():
    assert build_default_plan(build_items([2] * 24)) == Plan(overlap=16, repeats=8, anchors=5)
    assert build_default_plan(build_items([2] * 3)) == Plan(overlap=6, repeats=6, anchors=3)


@pytest.mark.parametrize(
    ("items", "groups", "plan", "message"),
    [
        ([], {"": ["a"]}, None, "needs recordings"),
        (build_items([1]) * 2, {"": ["a"]}, None, "each of them once"),
        (build_items([3]), {"g": ["a"], "h": []}, None, "needs a rater"),
        (build_items([3]), {"g": ["a"], "h": ["a"]}, None, "one group only"),
        (build_items([3]), {"": ["a"]}, Plan(4, 0, 0), "up to 3 recordings"),
        (build_items([3]), {"": ["a"]}, Plan(2, 3, 0), "only those can be repeated"),
        (build_items([3]), {"": ["a"]}, Plan(2, 1, 2), "up to 1 anchors"),
    ],
)
def test_allocate_tasks_rejects_infeasible_input(items, groups, plan, message):
    with pytest.raises(InputError, match=message):
        allocate_tasks(items, groups, seed=0, plan=plan)
