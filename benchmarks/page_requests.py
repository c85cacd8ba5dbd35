"""Builds a request for every route of the site, with the largest input in the test database."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core import signing
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import resolve
from django.utils import timezone

from benchmarks import school
from practice.accounts.models import User
from practice.accounts.services import build_setup_path
from practice.assignments.forms import EditAssignmentForm
from practice.classes.credentials import build_reset_path, derive_card_password
from practice.classes.models import Classroom
from practice.classes.roster_parser import parse_roster
from practice.classes.views.members import ROSTER_SALT
from practice.core.wav import build_wav_file
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts
from practice.rating.items import list_sources
from practice.rating.queries import get_next_task
from practice.regressions.models import StoredRegression
from practice.server.demo.views import build_sign_in_path
from scoring.limits import MAX_TEXT_CHARACTERS
from tools.support.recordings import RECORDINGS
from tools.support.rounds import build_calibrated_regression

_RECORDING = RECORDINGS["nl-huis"]
_NEW_ACCOUNT = {"username": "new", "password1": "another-one-1", "password2": "another-one-1"}
_NEW_PASSWORD = {"new_password1": "another-one-1", "new_password2": "another-one-1"}


@dataclass
class PageRequest:
    """One GET or POST request to time. `variant` distinguishes requests to the same route."""

    user: User | None
    path: str
    data: dict[str, Any] | Callable[[], dict[str, Any]] | None = None
    """POST data, or None for a GET. Uploads use a factory, because a request consumes its file."""
    expected_status: int = 0
    variant: str = ""
    set_up: Callable[[], object] = lambda: None
    commits: bool = False
    """Whether another thread does the request's writes, so that they cannot be rolled back."""

    def __post_init__(self) -> None:
        self.expected_status = self.expected_status or (200 if self.data is None else 302)

    @property
    def route(self) -> str:
        return resolve(self.path.partition("?")[0]).view_name

    @property
    def label(self) -> str:
        return f"{'GET' if self.data is None else 'POST'} {self.route} {self.variant}".strip()


def _build_form_requests(
    user: User | None, path: str, data: Any, **options: Any
) -> list[PageRequest]:
    """Return the GET and the POST request for the form at `path`."""
    get_options = {name: options[name] for name in options.keys() & {"set_up", "variant"}}
    return [PageRequest(user, path, **get_options), PageRequest(user, path, data, **options)]


def _build_upload_factory(
    field: str, content: bytes, **fields: Any
) -> Callable[[], dict[str, Any]]:
    return lambda: {field: ContentFile(content, "upload"), **fields}


class PageRequestGenerator:
    """Yields a `PageRequest` for every route, and creates the rows that each one needs."""

    def __init__(self, scale: int) -> None:
        names = "administrator", "teacher", "colleague", "learner.0"
        self.admin, self.teacher, self.colleague, self.learner = (
            User.objects.get(username=name) for name in names
        )
        self.scale, self.classroom = scale, Classroom.objects.earliest("pk")
        self.class_path = self.classroom.get_absolute_url()
        self.take = self.learner.takes.filter(classroom=self.classroom).latest("day", "pk")
        self.sentences = list(get_library_prompts("nl", Kind.SENTENCE))
        # `self.text` grows with `scale`, and reaches MAX_TEXT_CHARACTERS at scale 10.
        all_text = " ".join(prompt.text for prompt in self.sentences)
        self.text = all_text[: MAX_TEXT_CHARACTERS * scale // 10].rpartition(" ")[0]
        self.wav = build_wav_file(_RECORDING.pcm * scale, _RECORDING.sample_rate).open().read()
        school.add_recordings(self.learner.takes.filter(pk=self.take.pk), self.wav)
        self.stored_file_name = default_storage.save("models/benchmark.wav", ContentFile(self.wav))

    def __iter__(self) -> Iterator[PageRequest]:
        yield from self._generate_account_requests()
        yield from self._generate_administration_requests()
        yield from self._generate_classroom_requests()
        yield from self._generate_assignment_requests()
        yield from self._generate_dashboard_requests()
        yield from self._generate_round_requests()
        yield from self._generate_rater_requests()
        yield from self._generate_privacy_requests()
        yield from self._generate_learner_requests()
        yield from self._generate_take_requests()

    def _generate_account_requests(self) -> Iterator[PageRequest]:
        learner, settings.DEMO = self.learner, True
        credentials = {"username": "teacher", "password": school.PASSWORD}
        yield from _build_form_requests(None, "/sign-in/", credentials)
        yield from _build_form_requests(None, "/sign-up/", _NEW_ACCOUNT)
        yield PageRequest(learner, "/sign-out/", {})
        yield PageRequest(learner, "/language/", {"language": "nl"})
        password_fields = _NEW_PASSWORD | {"old_password": school.PASSWORD}
        yield from _build_form_requests(self.teacher, "/password/", password_fields)
        yield PageRequest(None, build_sign_in_path(learner), expected_status=302)
        administrators = User.objects.filter(pk=self.admin.pk)
        demote_administrator = partial(administrators.update, is_superuser=False)
        demote_administrator()
        link = build_setup_path() or ""
        administrators.update(is_superuser=True)
        yield from _build_form_requests(None, link, _NEW_ACCOUNT, set_up=demote_administrator)
        yield from _build_form_requests(
            self.teacher, "/tokens/", credentials | {"name": "New"}, expected_status=200
        )
        yield from _build_form_requests(
            self.teacher, f"/tokens/{self.teacher.api_tokens.latest('pk').pk}/revoke/", {}
        )
        yield from (PageRequest(None, f"/api/{page}/") for page in ("schema", "docs"))
        yield PageRequest(None, "/api/nothing/", expected_status=404)

    def _generate_administration_requests(self) -> Iterator[PageRequest]:
        admin, account = self.admin, f"/manage/learners/{self.learner.pk}"
        yield PageRequest(admin, "/manage/learners/?page=last")
        for role in ("learners", "teachers"):
            yield from _build_form_requests(admin, f"/manage/{role}/add/", _NEW_ACCOUNT)
        for change in ("password", "role"):
            yield from _build_form_requests(admin, f"{account}/{change}/", _NEW_PASSWORD)
        deactivation_path = f"/manage/learners/{self.teacher.pk}/active/"
        yield from _build_form_requests(admin, deactivation_path, {"successor": self.colleague.pk})
        yield from _build_form_requests(admin, f"{account}/delete/", {})
        yield PageRequest(admin, "/manage/time-zone/", {"time_zone": "Europe/Amsterdam"})
        yield PageRequest(admin, "/manage/sign-up/", {})
        yield from _build_form_requests(
            admin, "/manage/privacy/", {"recording_days": 30}, expected_status=200
        )
        yield PageRequest(admin, "/manage/texts/?search=de")
        sentence = {"language": "nl", "level": "A1", "topic": "New", "text": self.text}
        yield from _build_form_requests(admin, "/manage/texts/add/", sentence)
        yield from _build_form_requests(admin, f"/manage/texts/{self.sentences[0].pk}/remove/", {})
        regression_upload = _build_upload_factory(
            "file", build_calibrated_regression("imported").to_json().encode()
        )
        yield from _build_form_requests(admin, "/manage/calibration/", regression_upload)
        regression = f"/manage/calibration/{StoredRegression.objects.latest('pk').pk}/"
        yield PageRequest(admin, regression, {"activate": ""})
        yield PageRequest(admin, f"{regression}export/")

    def _generate_classroom_requests(self) -> Iterator[PageRequest]:
        teacher, learner, class_path = self.teacher, self.learner, self.class_path
        yield from _build_form_requests(teacher, "/classes/", {"name": "New", "language": "nl"})
        yield from _build_form_requests(teacher, f"{class_path}settings/", {"name": "Renamed"})
        yield PageRequest(teacher, f"{class_path}archive/", {})
        for action in ("learners/code", f"teachers/{self.colleague.pk}/remove"):
            yield from _build_form_requests(teacher, f"{class_path}{action}/", {})
        yield PageRequest(teacher, f"{class_path}learners/")
        yield PageRequest(teacher, f"{class_path}learners/cards/")
        empty_class_path = teacher.classes_taught.create(
            name="Empty", language="nl"
        ).get_absolute_url()
        for variant, path, name in (
            ("new", empty_class_path, "Newcomer"),
            ("again", class_path, "Learner"),
        ):
            names = (f"{name} {n}" for n in range(school.CLASS_SIZE * self.scale))
            roster = "\n".join(["Name", *reversed(list(names))]).encode()
            yield PageRequest(
                teacher, f"{path}learners/", _build_upload_factory("roster", roster), 200, variant
            )
            signed = signing.dumps(list(map(astuple, parse_roster(roster))), salt=ROSTER_SALT)
            yield PageRequest(
                teacher, f"{path}learners/import/", {"roster": signed}, variant=variant
            )
        yield PageRequest(teacher, f"{class_path}learners/{learner.pk}/reset/", {}, 200)
        yield from _build_form_requests(teacher, f"{class_path}learners/{learner.pk}/remove/", {})
        yield from _build_form_requests(learner, f"{class_path}leave/", {})
        yield PageRequest(None, f"/join/?code={self.classroom.code}", expected_status=302)
        yield from _build_form_requests(None, f"/join/{self.classroom.code}/", _NEW_ACCOUNT)
        yield from _build_form_requests(
            None, build_reset_path(learner.memberships.get(), teacher), _NEW_PASSWORD
        )

    def _generate_assignment_requests(self) -> Iterator[PageRequest]:
        teacher, class_path = self.teacher, self.class_path
        items = {"items": [prompt.pk for prompt in self.sentences[: 10 * self.scale]]}
        learner_ids = list(self.classroom.learners.values_list("pk", flat=True))
        fields = {"title": "New", "due": "2100-01-01", "learners": learner_ids}
        yield from _build_form_requests(teacher, f"{class_path}assignments/new/", fields | items)
        version = {"version": EditAssignmentForm(instance=self.take.assignment).initial["version"]}
        yield from _build_form_requests(
            teacher, f"{class_path}assignments/{self.take.assignment_id}/", fields | version
        )
        yield from _build_form_requests(
            teacher, f"{class_path}assignments/{self.take.assignment_id}/withdraw/", {}
        )
        texts = self.classroom.texts
        remove_texts = partial(texts.filter(pk__in=texts.values("pk")[:100]).update, removed=True)
        yield PageRequest(teacher, f"{class_path}texts/")
        yield PageRequest(
            teacher, f"{class_path}texts/", {"text": self.text, "split": 1}, set_up=remove_texts
        )
        yield from _build_form_requests(teacher, f"{class_path}texts/record/", items)
        text = texts.create(language="nl", kind=Kind.CLASS, text=self.text)
        texts.filter(pk=text.pk).update(model_recording=self.stored_file_name)
        yield from _build_form_requests(teacher, f"{class_path}texts/{text.pk}/remove/", {})
        page = f"/manage/texts/{text.pk}"
        yield from _build_form_requests(teacher, f"{page}/pronunciation/?word=0", {"phones": "d ə"})
        yield from _build_form_requests(
            teacher, f"{page}/recording/", _build_upload_factory("audio", self.wav)
        )
        yield from _build_form_requests(teacher, f"{page}/recording/remove/", {})
        yield PageRequest(self.learner, f"/read/{text.pk}/model.wav")
        yield PageRequest(self.learner, f"/read/{text.pk}/", variant="long")

    def _generate_dashboard_requests(self) -> Iterator[PageRequest]:
        teacher, class_path, take = self.teacher, self.class_path, self.take
        member, review = f"learners/{take.learner_id}/", f"review/{take.pk}/"
        for page in ("", "trends/", "sounds/", "review/", "export/", member):
            yield PageRequest(teacher, class_path + page)
        for page in (f"{member}examples/?sound=s", f"{review}recording.wav", f"{review}praat.zip"):
            yield PageRequest(teacher, class_path + page)
        yield PageRequest(teacher, f"{class_path}?sort={take.assignment_id}", variant="sorted")
        yield PageRequest(
            teacher, f"{class_path}{member}?assignment={take.assignment_id}", variant="filtered"
        )
        yield PageRequest(teacher, f"{class_path}sounds/aː/assign/", {})
        yield from _build_form_requests(
            teacher, class_path + review, {"op": 7, "comment": "Better."}
        )
        # This request only queues the export. `benchmarks.downloads` times its completion.
        yield PageRequest(teacher, f"{class_path}export/attempts.xlsx", expected_status=302)

    def _generate_round_requests(self) -> Iterator[PageRequest]:
        teacher, rounds = self.teacher, self.classroom.rounds
        draft, running = rounds.get(title="Draft"), rounds.get(title="Running")
        yield PageRequest(teacher, f"{self.class_path}rounds/")
        sources = {"sources": [source.key for source in list_sources(self.classroom)[:6]]}
        yield from _build_form_requests(
            teacher, f"{self.class_path}rounds/new/", sources | {"title": "New"}
        )
        page = draft.get_absolute_url()
        yield PageRequest(teacher, page, variant="draft")
        yield PageRequest(teacher, f"{page}raters/", {"username": "colleague", "group": "A"})
        yield PageRequest(teacher, f"{page}start/", {})
        native = draft.items.create(speaker="n1", native=True, scores=draft.items.all()[0].scores)
        # The upload form lists the clips' texts in sorted order. The leading space makes this
        # clip's text the first choice, which the upload below selects with `text=0`.
        native.clips.create(text=f" {_RECORDING.text}", upload=self.stored_file_name)
        native_upload = _build_upload_factory(
            "audio", _RECORDING.path.read_bytes(), speaker=2, text=0, agreed=1
        )
        yield from _build_form_requests(teacher, f"{page}natives/", native_upload)
        yield from _build_form_requests(teacher, f"{page}natives/{native.pk}/remove/", {})
        page = running.get_absolute_url()
        yield PageRequest(teacher, page)
        yield from _build_form_requests(
            teacher, f"{page}raters/{running.raters.latest('pk').pk}/remove/", {}
        )
        yield PageRequest(teacher, f"{page}close/", {})
        yield from _build_form_requests(teacher, f"{page}delete/", {})
        yield PageRequest(teacher, f"{page}report/")
        yield from _build_form_requests(teacher, f"{page}calibration/", {})
        for name in ("ratings.csv", "scores.jsonl"):
            yield PageRequest(teacher, page + name, expected_status=200 if self.scale == 1 else 302)

    def _generate_rater_requests(self) -> Iterator[PageRequest]:
        rater = self.colleague.rating_work.get(round__title="Running")
        task: Any = get_next_task(rater)
        rated_takes = self.classroom.takes.filter(pk=task.item.clips.get().take_id)
        school.add_recordings(rated_takes, self.wav)
        page = f"/rate/{rater.round_id}/"
        yield PageRequest(self.colleague, page)
        yield PageRequest(self.colleague, "/", variant="rater")
        yield from _build_form_requests(
            self.colleague, f"{page}{task.position}/", {"sq": 7, "fl": 7, "sr": 0}
        )
        yield PageRequest(self.colleague, f"{page}{task.position}/1.wav")
        yield from _build_form_requests(self.learner, f"{self.class_path}consent/", {})

    def _generate_privacy_requests(self) -> Iterator[PageRequest]:
        learner = self.learner
        yield PageRequest(None, "/privacy/")
        yield PageRequest(learner, "/my-data/")
        yield PageRequest(learner, "/my-data/hardop.zip", expected_status=302)
        password = {"password": derive_card_password(learner)}
        for what in ("attempts", "account"):
            yield from _build_form_requests(learner, f"/my-data/delete/{what}/", password)
        export = learner.exports.create(
            filename="hardop.zip", file=self.stored_file_name, task_id=uuid4(), made=timezone.now()
        )
        yield from (PageRequest(learner, f"/exports/{export.pk}/{page}") for page in ("", "file/"))
        # The transaction rollback does not restore a deleted file, so delete the recording of a
        # take that no other request needs.
        oldest = learner.takes.earliest("pk")
        yield PageRequest(learner, f"/attempts/{oldest.pk}/recording/delete/", {})

    def _generate_learner_requests(self) -> Iterator[PageRequest]:
        learner, assignment_path = self.learner, f"assignments/{self.take.assignment_id}/"
        yield PageRequest(None, "/", variant="visitor")
        for page in (
            "",
            "assignments/",
            assignment_path,
            f"{assignment_path}1/",
            "microphone/",
            "attempts/?page=last",
        ):
            yield PageRequest(learner, f"/{page}")
        for page in ("progress", "sentences", "passages", "sounds/œy", "test"):
            yield PageRequest(learner, f"/nl/{page}/")
        for page in ("", "man-maan/", "man-maan/2/"):
            yield PageRequest(learner, f"/nl/pairs/{page}")
        yield from (
            PageRequest(learner, page, expected_status=302) for page in ("/progress/", "/nl/next/")
        )
        sitting = learner.takes.exclude(sitting=None).latest("pk").sitting
        yield PageRequest(learner, f"/nl/test/{sitting}/", variant="report")
        yield PageRequest(learner, f"/nl/test/{uuid4()}/")

    def _generate_take_requests(self) -> Iterator[PageRequest]:
        learner, attempt = self.learner, self.take.get_absolute_url()
        yield PageRequest(learner, f"/read/{self.sentences[0].pk}/")
        yield from _build_form_requests(learner, "/nl/own-text/", {"text": self.text})
        yield PageRequest(None, "/nl/own-text/", {"text": self.text}, 200, "visitor")
        yield from _build_form_requests(
            learner, f"/read/{learner.own_texts.latest('pk').pk}/delete/", {}
        )
        yield from (PageRequest(learner, attempt + page) for page in ("", "recording.wav"))
        yield from _build_form_requests(learner, f"{attempt}delete/", {})
        text = " ".join([_RECORDING.text] * self.scale)
        take = _build_upload_factory(
            "audio", self.wav, prompt=Prompt.objects.create(language="nl", text=text).pk
        )
        yield PageRequest(learner, "/takes/", lambda: take() | {"id": uuid4()}, 200, commits=True)
