"""Tests the authorization of every HTTP route and WebSocket route for every role."""

from uuid import uuid4

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import get_resolver, reverse
from django.utils import timezone

from practice.background.models import Export
from practice.config.asgi import websocket_router
from practice.prompts.models import Kind, Prompt
from practice.rating.models import Consent
from practice.regressions.services import store_regression
from practice.server.demo.views import build_sign_in_path
from practice.takes.models import Take
from tests.support.sockets import send_take
from tools.support.rounds import (
    build_calibrated_regression,
    create_draft_round,
    create_started_round,
)
from tools.support.routes import get_route_names

TO_LOGIN = 302
# Each tuple holds the expected GET status for: an anonymous user, the take's learner, a classmate,
# their teacher, another class's teacher, and the administrator.
PUBLIC, PUBLIC_POST, REDIRECT, NOT_FOUND = ((status,) * 6 for status in (200, 405, 302, 404))
SIGNED_IN = (TO_LOGIN, 200, 200, 200, 200, 200)
OWNER = (TO_LOGIN, 200, 404, 404, 404, 404)
MEMBERS = (TO_LOGIN, 200, 200, 404, 404, 404)
IN_CLASS = (404, 200, 200, 200, 404, 404)
TEACHER = (TO_LOGIN, 404, 404, 200, 404, 404)
TEACHER_POST = (TO_LOGIN, 404, 404, 405, 404, 404)
# Expected statuses for a rater's pages. The round's only rater is the other class's teacher.
RATER = (TO_LOGIN, 404, 404, 404, 200, 404)
ADMINISTRATOR = (TO_LOGIN, 403, 403, 403, 403, 200)
ADMINISTRATOR_POST = (TO_LOGIN, 403, 403, 403, 403, 405)
SIGNED_IN_POST = (TO_LOGIN, 405, 405, 405, 405, 405)
# Route name -> (space-separated keys of its URL arguments, expected status per role).
ROUTES = {
    "accounts:set-up": ("token", NOT_FOUND),
    "accounts:sign-up": ("", (403,) * 6),
    "accounts:sign-in": ("", PUBLIC),
    "accounts:sign-out": ("", PUBLIC_POST),
    "accounts:set-language": ("", REDIRECT),
    "accounts:change-password": ("", SIGNED_IN),
    "accounts:learners": ("", ADMINISTRATOR),
    "accounts:add-learner": ("", ADMINISTRATOR),
    "accounts:add-teacher": ("", ADMINISTRATOR),
    "accounts:set-password": ("learner", ADMINISTRATOR),
    "accounts:role": ("learner", ADMINISTRATOR),
    "accounts:sign-up-policy": ("", ADMINISTRATOR_POST),
    "accounts:time-zone": ("", ADMINISTRATOR_POST),
    "api:tokens": ("", SIGNED_IN),
    "api:revoke-token": ("api_token", OWNER),
    "api:schema": ("", PUBLIC),
    "api:docs": ("", PUBLIC),
    "api:not-found": ("", NOT_FOUND),
    "privacy:page": ("", PUBLIC),
    "privacy:data": ("", SIGNED_IN),
    "privacy:download": ("", SIGNED_IN),
    "privacy:delete-account": ("", SIGNED_IN),
    "privacy:delete-all": ("what", SIGNED_IN),
    "privacy:delete-recording": ("take", SIGNED_IN_POST),
    "privacy:retention": ("", ADMINISTRATOR),
    "privacy:activation": ("learner", ADMINISTRATOR),
    "privacy:delete-learner": ("learner", ADMINISTRATOR),
    "background:export": ("export", TEACHER),
    "background:file": ("export", TEACHER),
    "classes:list": ("", (TO_LOGIN, 403, 403, 200, 200, 200)),
    "classes:settings": ("class", TEACHER),
    "classes:archive": ("class", TEACHER_POST),
    "classes:remove-teacher": ("class teacher", TEACHER),
    "classes:learners": ("class", TEACHER),
    "classes:import": ("class", TEACHER_POST),
    "classes:cards": ("class", TEACHER),
    "classes:renew-code": ("class", TEACHER),
    "classes:reset-link": ("class learner", TEACHER_POST),
    "classes:remove-learner": ("class learner", TEACHER),
    "classes:leave": ("class", MEMBERS),
    "classes:code": ("", PUBLIC),
    "classes:join": ("code", PUBLIC),
    "classes:reset": ("token", NOT_FOUND),
    "prompts:sentences": ("language", PUBLIC),
    "prompts:manage": ("", ADMINISTRATOR),
    "prompts:add": ("", ADMINISTRATOR),
    "prompts:remove": ("prompt", ADMINISTRATOR),
    "prompts:passages": ("language", PUBLIC),
    "prompts:sound": ("language phone", PUBLIC),
    "prompts:model-recording": ("text", IN_CLASS),
    "prompts:pronunciation": ("text", TEACHER),
    "prompts:record-model": ("text", TEACHER),
    "prompts:remove-model": ("text", TEACHER),
    "assignments:new": ("class", TEACHER),
    "assignments:edit": ("class assignment", TEACHER),
    "assignments:withdraw": ("class assignment", TEACHER),
    "assignments:texts": ("class", TEACHER),
    "assignments:record": ("class", TEACHER),
    "assignments:remove-text": ("class text", TEACHER),
    "homework:list": ("", SIGNED_IN),
    "homework:assignment": ("assignment", MEMBERS),
    "homework:step": ("assignment one", MEMBERS),
    "drills:list": ("language", PUBLIC),
    "drills:drill": ("language drill", PUBLIC),
    "drills:pair": ("language drill one", PUBLIC),
    "assessment:introduction": ("language", PUBLIC),
    "assessment:sitting": ("language sitting", PUBLIC),
    "progress:home": ("", PUBLIC),
    "progress:latest": ("", REDIRECT),
    "progress:progress": ("language", SIGNED_IN),
    "progress:next": ("language", REDIRECT),
    "takes:read": ("text", IN_CLASS),
    "takes:own-text": ("language", PUBLIC),
    "takes:delete-own-text": ("own_text", OWNER),
    "takes:microphone": ("", PUBLIC),
    "takes:post": ("", PUBLIC_POST),
    "takes:attempts": ("", SIGNED_IN),
    "takes:attempt": ("take", OWNER),
    "takes:recording": ("take", OWNER),
    "takes:delete": ("take", OWNER),
    "dashboard:grid": ("class", TEACHER),
    "dashboard:trends": ("class", TEACHER),
    "dashboard:learner": ("class learner", TEACHER),
    "dashboard:sounds": ("class", TEACHER),
    "dashboard:assign-drill": ("class phone", TEACHER_POST),
    "dashboard:examples": ("class learner", TEACHER),
    "dashboard:queue": ("class", TEACHER),
    "dashboard:review": ("class take", TEACHER),
    "dashboard:recording": ("class take", TEACHER),
    "dashboard:praat": ("class take", TEACHER),
    "dashboard:export": ("class", TEACHER),
    "dashboard:sheet": ("class sheet form", TEACHER),
    "regressions:list": ("", ADMINISTRATOR),
    "regressions:change": ("regression", ADMINISTRATOR),
    "regressions:export": ("regression", ADMINISTRATOR),
    "rating:rounds": ("class", TEACHER),
    "rating:new": ("class", TEACHER),
    "rating:round": ("class round", TEACHER),
    "rating:invite": ("class round", TEACHER_POST),
    "rating:remove-rater": ("class round rater", TEACHER),
    "rating:natives": ("class draft", TEACHER),
    "rating:remove-native": ("class round native", TEACHER),
    "rating:start": ("class round", TEACHER_POST),
    "rating:close": ("class round", TEACHER_POST),
    "rating:delete": ("class round", TEACHER),
    "rating:report": ("class round", TEACHER),
    "rating:ratings": ("class round", TEACHER),
    "rating:scores": ("class round", TEACHER),
    "rating:calibration": ("class round", TEACHER),
    "rating:consent": ("class", MEMBERS),
    "rating:work": ("round", RATER),
    "rating:task": ("round one", RATER),
    "rating:clip": ("round one one", RATER),
    "demo:sign-in": ("demo", NOT_FOUND),
}
# WebSocket route -> expected outcome for each role that sends a take of a class's prompt with an
# assignment ID.
SOCKETS = {"ws/take/": ("rejected", "submitted", "submitted", "private", "rejected", "rejected")}


@pytest.mark.django_db(transaction=True)
def test_every_route_returns_expected_status_for_each_role(
    content, school, handed_in, prompt, recording, administrator, make_client, site_url
):
    assert sorted(get_route_names(get_resolver().url_patterns)) == sorted(ROUTES)
    # The empty pattern is the catch-all route, which rejects all other WebSocket paths.
    assert [str(route.pattern) for route in websocket_router.routes] == [*SOCKETS, ""]

    text = Prompt.objects.create(
        classroom=school.classroom,
        kind=Kind.CLASS,
        language="nl",
        text=recording.text,
        model_recording=handed_in.recording.name,
    )
    school.assignment.items.create(prompt=text)
    Consent.objects.create(membership=school.learner.memberships.get())
    round = create_started_round(school.classroom, {school.other_teacher: "A"})
    native = round.items.create(speaker="n1", native=True, scores=round.items.get().scores)
    arguments = {
        "native": native.pk,
        "api_token": school.learner.api_tokens.create(name="Moodle").pk,
        "own_text": school.learner.own_texts.create(kind=Kind.OWN, language="nl", text="Ja.").pk,
        "what": "recordings",
        "export": Export.objects.create(
            user=school.teacher,
            classroom=school.classroom,
            filename="a.zip",
            file=handed_in.recording.name,
            task_id=uuid4(),
            made=timezone.now(),
        ).pk,
        "round": round.pk,
        "draft": create_draft_round(school.classroom).pk,
        "rater": round.raters.get().pk,
        "regression": store_regression(build_calibrated_regression(), "nl").pk,
        "token": "wrong",
        "demo": build_sign_in_path(school.teacher).split("/")[2],
        "language": "nl",
        "phone": "œy",
        "drill": "man-maan",
        "one": 1,
        "sitting": uuid4(),
        "sheet": "attempts",
        "form": "csv",
        "code": school.classroom.code,
        "class": school.classroom.pk,
        "assignment": school.assignment.pk,
        "learner": school.learner.pk,
        "teacher": school.teacher.pk,
        "prompt": prompt.pk,
        "text": text.pk,
        "take": handed_in.pk,
    }
    users = [school.learner, school.classmate, school.teacher, school.other_teacher, administrator]
    clients = [Client(), *map(make_client, users)]
    for name, (argument_keys, expected) in ROUTES.items():
        path = reverse(name, args=[arguments[key] for key in argument_keys.split()]) + "?sound=œy"
        responses = [client.get(path) for client in clients]
        assert tuple(response.status_code for response in responses) == expected, name
        assert "no-store" in responses[1]["Cache-Control"], name
        for client, response in zip(clients, responses, strict=True):
            policy = response["Content-Security-Policy"]
            assert "default-src 'none'" in policy
            assert "unsafe-" not in policy
            if response.status_code in (403, 404):
                assert client.post(path).status_code in (403, 404, 405), name
        if argument_keys.startswith("class ") and argument_keys.split()[1] not in (
            "phone",
            "sheet",
        ):
            # Another teacher must also get 404 when the URL contains their own class ID.
            cross_class_path = path.replace(
                f"/{arguments['class']}/", f"/{school.other_class.pk}/", 1
            )
            send_request = clients[4].post if expected == TEACHER_POST else clients[4].get
            assert send_request(cross_class_path).status_code == 404, name
    assert clients[4].post(reverse("prompts:remove-model", args=[text.pk])).status_code == 404

    def get_take_outcome(client):
        take_id, fields = uuid4(), {"assignment": school.assignment.pk}
        if send_take(site_url, text.pk, b"\0" * 3200, client, take_id, **fields)["type"] == "error":
            return "rejected"
        return "submitted" if Take.objects.get(client_id=take_id).classroom else "private"

    assert tuple(map(get_take_outcome, clients)) == SOCKETS["ws/take/"]


def test_post_without_csrf_token_returns_403(db):
    assert Client(enforce_csrf_checks=True).post("/sign-in/").status_code == 403


def test_unknown_host_header_returns_400(client):
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400


def test_makemigrations_detects_no_changes(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out
