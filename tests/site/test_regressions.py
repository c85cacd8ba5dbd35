"""Tests fitting, activating, rolling back, exporting and importing a regression."""

import inspect
import json
import random
import re
from dataclasses import replace
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.migrations import RunPython
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.template.loader import render_to_string
from pytest_django.asserts import assertContains, assertNotContains

from practice.core.wav import build_wav_file
from practice.dashboard import spreadsheets
from practice.learner.report import build_report
from practice.rating.models import Task
from practice.rating.queries import load_ratings
from practice.rating.services import set_round_closed
from practice.regressions.models import StoredRegression, load_shipped_regression
from practice.regressions.queries import get_current_regression
from practice.regressions.services import activate_regression, store_regression
from practice.takes.models import Effort
from scoring.agreement import compute_pooled_alpha
from tests.api.client import ApiClient
from tools.support.processes import run_hardop
from tools.support.rounds import (
    build_calibrated_regression,
    create_started_round,
    rate_all_tasks,
    simulate_result,
)
from tools.support.takes import add_submission, build_result

MANAGE_URL = "/manage/calibration/"


@pytest.fixture
def admin_session(administrator, make_client):
    return make_client(administrator)


@pytest.fixture
def post_take(learner, prompt, recording, make_client):
    def post_recording():
        audio = build_wav_file(recording.pcm, recording.sample_rate).open()
        data = {"id": uuid4(), "prompt": prompt.pk, "audio": audio}
        return make_client(learner).post("/takes/", data).json()

    return post_recording


@pytest.mark.django_db(transaction=True)
def test_activated_fit_gives_same_score_on_site_and_cli(
    rated_class, admin_session, post_take, recording, tmp_path
):
    round = create_started_round(rated_class.classroom, rated_class.raters)
    rate_all_tasks(round)
    for _ in range(2):
        page = rated_class.client.post(f"{round.get_absolute_url()}calibration/", follow=True)
    assertContains(page, "On OP, the new regression is closer")
    stored = StoredRegression.objects.get()
    assert get_current_regression("nl") == load_shipped_regression("nl")
    admin_session.post(f"{MANAGE_URL}{stored.pk}/", {"activate": ""})
    assert get_current_regression("en") == load_shipped_regression("en")
    response_data = post_take()
    assert "Calibrated to raters. On 14 speakers" in response_data["html"]
    assert "not yet checked" not in response_data["html"]

    exported, take = tmp_path / "school.json", rated_class.learner.takes.get()
    exported.write_bytes(admin_session.get(f"{MANAGE_URL}{stored.pk}/export/").content)
    options = "--regression", exported, "--language", "nl", "--text", recording.text, "--json"
    result = json.loads(run_hardop("score", take.recording.path, *options).stdout)
    assert (result["regression"], result["op"]) == (take.regression_version, take.op)
    assert take.regression_version == stored.version

    rated_class.client.post(f"{round.get_absolute_url()}calibration/")
    assert round.fits.count() == 2, "a fit that was activated must be kept"
    assert round.fits.last().compared_with == load_shipped_regression("nl").version


def test_roll_back_restores_previous_regression_and_is_idempotent(admin_session):
    first, second = (
        store_regression(build_calibrated_regression(name), "nl") for name in ("first", "second")
    )
    steps = [
        (first, "activate", "first"),
        (second, "activate", "second"),
        (second, "roll-back", "first"),
        (second, "roll-back", "first"),
        (first, "remove", "first"),
        (first, "roll-back", load_shipped_regression("nl").version),
    ]
    for stored, action, expected in steps:
        admin_session.post(f"{MANAGE_URL}{stored.pk}/", {action: ""})
        assert get_current_regression("nl").version == expected


@pytest.mark.django_db(transaction=True)
def test_incompatible_regression_falls_back_to_shipped_with_warning(admin_session, post_take):
    stored = store_regression(build_calibrated_regression(), "nl")
    activate_regression(stored)
    StoredRegression.objects.update(
        content=build_calibrated_regression(model="nl-earlier").to_json()
    )
    response_data = post_take()
    assert response_data["result"]["regression"] == load_shipped_regression("nl").version
    assert "not yet checked" in response_data["html"]
    assertContains(admin_session.get("/manage/learners/"), "fitted for another acoustic model")
    assert not activate_regression(StoredRegression.objects.get())


def test_import_view_stores_only_valid_new_regression(admin_session):
    def upload_file(text):
        return admin_session.post(
            MANAGE_URL, {"file": SimpleUploadedFile("a.json", text.encode())}, follow=True
        )

    assertContains(upload_file("{}"), "is damaged")
    assertContains(
        upload_file(build_calibrated_regression().to_json() + " " * 100_000), "is damaged"
    )
    assertContains(
        upload_file(build_calibrated_regression(model="other").to_json()), "another acoustic model"
    )
    assertContains(upload_file(load_shipped_regression("nl").to_json()), "already has")
    assertContains(
        upload_file(replace(build_calibrated_regression(), provenance={}).to_json()),
        "no measured agreement",
    )
    assertContains(upload_file(build_calibrated_regression().to_json()), "not active yet")
    assertContains(upload_file(build_calibrated_regression().to_json()), "already has")
    assert (
        StoredRegression.objects.get(language="nl", activated=None).compatible_regression
        == build_calibrated_regression()
    )


def test_trends_exclude_scores_of_other_regression(school, prompt, make_client):
    store_regression(build_calibrated_regression(), "nl")
    old = simulate_result(prompt.text, 0, random.Random(0))
    add_submission(school.learner, school.assignment, old, days_ago=2)
    new = replace(old, op=9.5, regression="school-1", checked_against_raters=True)
    add_submission(school.learner, school.assignment, new)
    pages = (
        make_client(school.learner).get("/nl/progress/"),
        school.client.get(f"{school.url}trends/"),
    )
    for page in pages:
        assert page.context["trends"].lines["op"].values == [9.5]
        assertContains(page, "One reading on another scale is left out")
        assertContains(page, "r = 0.80")
        assertNotContains(page, "not yet checked")
    assertContains(pages[0], "marked on different scales")
    assert Effort.objects.get().gain is None


def test_build_report_flags_mixed_regressions():
    results = [build_result("Ons huis.", regression=name).to_dict() for name in ("a", "a", "b")]
    assert [build_report(part, "nl")["mixed"] for part in (results[:2], results)] == [False, True]


PARTIAL_CAVEAT = "Sounds and Fluency are estimates transferred from English"


def post_fit(rated_class, round):
    return rated_class.client.post(f"{round.get_absolute_url()}calibration/", follow=True)


def invert_ratings(user, part):
    for task in Task.objects.filter(rater__user=user, part=part):
        task.scores = {scale: 11 - score for scale, score in task.scores.items() if scale != "sr"}
        task.save()


def convert_to_legacy_format(stored):
    """Rewrite the regression `stored` in the legacy format.

    That format has one `checked_against_raters` flag for all scales, and no `interrater_alpha`.
    """
    content = json.loads(stored.content) | {"checked_against_raters": True}
    del content["checked_scales"]
    for key in ("interrater_alpha", "rejected_scales"):
        content["provenance"].pop(key, None)
    stored.content = json.dumps(content)
    stored.save()


@pytest.mark.django_db(transaction=True)
def test_fit_on_op_ratings_checks_only_op(rated_class, post_take):
    round = create_started_round(rated_class.classroom, rated_class.raters)
    rate_all_tasks(round, part="overall")
    set_round_closed(round, True)
    assertContains(post_fit(rated_class, round), "Fluency stays as it was.")
    assert activate_regression(StoredRegression.objects.get())
    response_data = post_take()
    assert response_data["result"]["checked_against_raters"] is False
    assert response_data["result"]["checked_scales"] == ["op"]
    assert (
        PARTIAL_CAVEAT in response_data["html"] and "Calibrated to raters" in response_data["html"]
    )
    assert "Overall pronunciation is an estimate" not in response_data["html"]
    assert rated_class.learner.takes.get().checked_against_raters is True


@pytest.mark.parametrize("legacy", [False, True])
def test_stored_takes_report_their_unchecked_scales(school, prompt, make_client, legacy):
    stored = store_regression(build_calibrated_regression(checked_scales=["op"]), "nl")
    result = build_result(prompt.text, regression=stored.version)
    take = add_submission(
        school.learner, school.assignment, replace(result, checked_scales=("op",))
    )
    if legacy:
        convert_to_legacy_format(stored)
        del take.result["checked_scales"]
        take.result["checked_against_raters"] = True
        school.learner.takes.update(result=take.result)
    for url in (take.get_absolute_url(), "/nl/progress/"):
        page = make_client(school.learner).get(url)
        assertContains(page, PARTIAL_CAVEAT)
        assertNotContains(page, "Overall pronunciation is an estimate")
    _, row = spreadsheets.generate_attempt_rows(school.classroom)
    assert "SQ, FL: estimate, not yet checked against raters" in row
    attempt = ApiClient(school.learner).get(f"attempts/{take.pk}/").json()
    for fields in (attempt, attempt["result"]):
        assert (fields["checked_against_raters"], fields["checked_scales"]) == (False, ["op"])

    store_regression(build_calibrated_regression("school-2"), "nl")
    other = take.result | {"regression": "school-2", "checked_against_raters": True}
    html = render_to_string("feedback/parts/scores.html", build_report([take.result, other], "nl"))
    assert PARTIAL_CAVEAT in html and "Overall pronunciation is an estimate" not in html


@pytest.fixture
def two_rater_round(rated_class):
    round = create_started_round(
        rated_class.classroom, {rated_class.teacher: "A", rated_class.guest: "A"}
    )
    rate_all_tasks(round)
    return round


def test_regression_list_shows_round_and_error_of_fit(rated_class, two_rater_round, admin_session):
    post_fit(rated_class, two_rater_round)
    page = admin_session.get(MANAGE_URL)
    assertContains(page, f"<bdi>{two_rater_round.title}</bdi>")
    assertContains(page, "The usual error in OP went from")


def test_calibrate_round_rejects_low_op_agreement(rated_class, two_rater_round):
    invert_ratings(rated_class.guest, "overall")
    page = post_fit(rated_class, two_rater_round)
    assertContains(page, "A fit would give good and weak readings much the same mark")
    assertNotContains(page, "closer to the raters")
    assert not StoredRegression.objects.exists()


def test_calibrate_round_leaves_scales_with_low_agreement_unchecked(rated_class, two_rater_round):
    invert_ratings(rated_class.guest, "specific")
    assertContains(post_fit(rated_class, two_rater_round), "The raters agree too little on SQ")
    assert StoredRegression.objects.get().checked_scales == ["op"]


RELEASED_MIGRATIONS = [
    ("accounts", "0003_unchosen_recording_days"),
    ("assignments", "0001_initial"),
    ("background", "0001_initial"),
    ("rating", "0002_clip_created"),
    ("regressions", "0001_initial"),
    ("takes", "0003_marks_on_one_scale"),
]


def migrate_from_released_state():
    """Roll the test database back to `RELEASED_MIGRATIONS`, then apply all later migrations."""
    try:
        MigrationExecutor(connection).migrate(RELEASED_MIGRATIONS)
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())


@pytest.mark.django_db(transaction=True)
def test_migration_records_the_same_alpha_as_compute_pooled_alpha(rated_class):
    round = create_started_round(rated_class.classroom, rated_class.raters)
    rate_all_tasks(round)
    post_fit(rated_class, round)
    convert_to_legacy_format(stored := StoredRegression.objects.get())
    # A rater with constant scores on a scale is excluded from it. These scores leave two raters for
    # segmental quality (`sq`) and one for fluency (`fl`).
    for user, scales in ((rated_class.guest, ["sq", "fl"]), (rated_class.colleague, ["fl"])):
        for task in Task.objects.filter(rater__user=user, part="specific"):
            task.scores |= dict.fromkeys(scales, 7)
            task.save()

    migrate_from_released_state()
    stored.refresh_from_db()
    recorded = json.loads(stored.content)["provenance"]["interrater_alpha"]
    expected = compute_pooled_alpha(load_ratings(round)[0])
    assert {scale: alpha["reason"] for scale, alpha in recorded.items()} == {
        "op": None,
        "sq": None,
        "fl": "one_rater",
    }
    for scale, alpha in recorded.items():
        assert alpha["n"] == expected[scale].n
        assert alpha["value"] == pytest.approx(expected[scale].value)


def test_data_migrations_import_no_project_code():
    migrations = MigrationLoader(None).disk_migrations.values()
    modules = {
        inspect.getmodule(operation.code)
        for migration in migrations
        for operation in migration.operations
        if isinstance(operation, RunPython) and migration.__module__.startswith("practice.")
    }
    assert modules
    for module in modules:
        # The pattern allows `import practice.APP.models`, which Django generates in a migration to
        # reference a field's callables.
        imports = re.findall(
            r"^\s*(?:from practice|\w+ scoring)\b.*", inspect.getsource(module), re.M
        )
        assert not imports, module.__name__


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("raters_agree", [True, False])
def test_activation_of_migrated_fit_requires_rater_agreement(
    rated_class, two_rater_round, admin_session, tmp_path, raters_agree
):
    post_fit(rated_class, two_rater_round)
    convert_to_legacy_format(stored := StoredRegression.objects.get())
    if not raters_agree:
        invert_ratings(rated_class.guest, "overall")
    migrate_from_released_state()

    page = admin_session.post(f"{MANAGE_URL}{stored.pk}/", {"activate": ""}, follow=True)
    assert (get_current_regression("nl").version == stored.version) is raters_agree
    round_page = rated_class.client.get(f"{two_rater_round.get_absolute_url()}calibration/")
    assert ("closer to the raters" in round_page.text) is raters_agree
    if raters_agree:
        return
    reason = "The raters agree too little on OP"
    assertContains(page, reason)
    assertContains(round_page, reason)
    exported = tmp_path / "school.json"
    exported.write_bytes(admin_session.get(f"{MANAGE_URL}{stored.pk}/export/").content)
    options = "--regression", exported, "--language", "nl", "--text", "ja"
    assert reason in run_hardop("score", tmp_path / "unread.wav", *options).stderr
    stored.delete()
    with exported.open("rb") as file:
        assertContains(admin_session.post(MANAGE_URL, {"file": file}), reason)
