"""Erases a learner who has every kind of data, and searches all stored bytes for remains."""

from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from practice.accounts.models import User
from practice.api.models import Token
from practice.background.models import Export
from practice.background.tasks import build_export
from practice.commands.backup.create import create_backup
from practice.commands.backup.restore import restore_backup
from practice.core.wav import build_wav_file
from practice.privacy.services import request_erasure
from practice.privacy.tasks import expire_recordings
from practice.prompts.models import Kind, Prompt
from practice.rating import services
from practice.rating.fitting import build_rated_items, fit_round
from practice.rating.queries import load_ratings
from practice.takes.models import Take
from practice.takes.reviews import save_review
from tests.backup.contents import dump_local_rows, read_files
from tests.privacy.takes import add_recorded_take, get_recording_names, get_time_days_ago
from tests.serving.client import send_request
from tests.support.data_directory import copy_site_data
from tools.support.processes import run_site
from tools.support.rounds import create_started_round, rate_all_tasks
from tools.support.takes import add_take, build_result

PASSWORD = "a phrase of the learner"
CSRF_TOKEN = "t" * 32


@pytest.fixture
def marked_learner(transactional_db, rated_class, make_client, settings):
    """A rated learner. `markers` maps each kind of their data to a string unique to it."""
    # Put the production hasher first, so that the server subprocess can verify the password.
    settings.PASSWORD_HASHERS = settings.PASSWORD_HASHERS[::-1]
    school, learner = rated_class, rated_class.speakers[5]
    markers = {
        "username": "qfenna.vdb",
        "name": "Fenna Quispelberg",
        "student number": "S-90417735",
        "own text": "Mijn konijn heet Wiebeloor",
        "comment": "Oefen thuis met je tante",
        "token name": "Tablet van oma",
        "audio": "recorded samples",
        "orphaned audio": "orphaned samples",
    }
    learner.username, learner.name = markers["username"], markers["name"]
    learner.set_password(PASSWORD)
    learner.save()
    learner.memberships.update(roster_key=markers["student number"])
    school.assignment.learners.add(learner, *school.speakers)
    Token(user=learner, name=markers["token name"]).issue_secret()
    save_review(
        learner.takes.get(), school.teacher, flagged_keys=["0.0"], comment=markers["comment"]
    )
    text = Prompt.objects.create(
        kind=Kind.OWN, owner=learner, language="nl", text=markers["own text"]
    )
    audio = build_wav_file(markers["audio"].encode(), 8000)
    add_take(learner, text, build_result(text.text, substitutions={"eː": "ɛ"}), recording=audio)
    orphan = ContentFile(markers["orphaned audio"].encode())
    default_storage.save(f"{learner.pk}/{uuid4().hex}.wav", orphan)

    rate_all_tasks(round := create_started_round(school.classroom, school.raters))
    fit = fit_round(round, build_rated_items(round, *load_ratings(round)))
    services.invite_rater(round, learner, "B")
    op = round.items.get(learner=learner).scores["op"]
    point = min(fit.comparisons["op"]["points"], key=lambda point: abs(point[0] - op))
    markers["calibration point"] = repr(point[1])

    export = Export.objects.create(user=learner, filename="hardop.zip", task_id=uuid4())
    build_export.call(str(export.pk), "practice.privacy.archive.write_archive", [learner.pk], "en")
    markers["export"] = Export.objects.get().file.name
    session_key = make_client(learner).session.session_key
    return SimpleNamespace(user=learner, markers=markers, session_key=session_key)


def find_markers(markers, contents):
    """Return the keys of `markers` whose string occurs in a name or a value of `contents`."""
    data = b"\n".join(name.encode() + value for name, value in contents.items())
    return {kind for kind, marker in markers.items() if marker.encode() in data}


def post_form(site, marked_learner, path):
    cookie = f"hardop_session={marked_learner.session_key}; hardop_csrf={CSRF_TOKEN}"
    form = {"password": PASSWORD, "csrfmiddlewaretoken": CSRF_TOKEN}
    assert send_request(site.url + path, {"Cookie": cookie}, form=form).status == 302


def test_erasure_leaves_no_marker_in_data_directory_or_log(marked_learner, tmp_path):
    data_directory, markers = copy_site_data(tmp_path / "data"), marked_learner.markers
    learner_directory = data_directory / "recordings" / str(marked_learner.user.pk)
    other_files = read_files(data_directory / "recordings").keys() - {markers["export"]}
    other_files = {
        name for name in other_files if not name.startswith(f"{marked_learner.user.pk}/")
    }

    with run_site(data_directory) as site:
        assert find_markers(markers, read_files(data_directory)) == markers.keys()

        post_form(site, marked_learner, "/my-data/delete/attempts/")
        remaining = find_markers(markers, read_files(data_directory))
        assert not remaining & {"comment", "audio", "calibration point", "export"}

        post_form(site, marked_learner, "/my-data/delete/account/")
        assert find_markers(markers, read_files(data_directory)) == set()
        assert not learner_directory.exists()
        assert read_files(data_directory / "recordings").keys() == other_files
    assert find_markers(markers, {"log": site.errors.encode()}) == set()


def test_restore_backup_recovers_erased_and_expired_data(
    marked_learner, rated_class, stored_files, tmp_path
):
    def read_stored_files():
        return {name: default_storage.open(name).read() for name in stored_files()}

    def read_files_and_rows():
        models = apps.get_models(include_auto_created=True)
        rows = [list(model._base_manager.values_list()) for model in models]
        return read_stored_files() | {"database": repr(rows).encode()}

    expired = add_recorded_take(rated_class)
    Take.objects.filter(pk=expired.pk).update(created=get_time_days_ago(91))
    create_backup(path := tmp_path / "before.tar")
    expected_rows = dump_local_rows()
    expected_files = {
        name: data for name, data in read_stored_files().items() if name in get_recording_names()
    }
    assert (
        find_markers(marked_learner.markers, read_files_and_rows()) == marked_learner.markers.keys()
    )

    request_erasure(marked_learner.user, "account")
    assert find_markers(marked_learner.markers, read_files_and_rows()) == set()
    assert not User.objects.filter(pk=marked_learner.user.pk).exists()
    expire_recordings.call()
    assert stored_files() == get_recording_names() and len(stored_files()) == 13
    assert expired.recording.name not in stored_files()

    restore_backup(path, replace=True)
    assert (dump_local_rows(), read_stored_files()) == (expected_rows, expected_files)
    assert Client().login(username=marked_learner.markers["username"], password=PASSWORD)
