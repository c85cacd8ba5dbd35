"""Runs `PageInspector` on every page of the site, both without data and with data."""

from dataclasses import replace
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from practice.accounts.models import School
from practice.accounts.services import build_setup_path
from practice.core.wav import build_wav_file
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts
from practice.rating.fitting import build_rated_items, fit_round
from practice.rating.queries import load_ratings
from practice.takes.reviews import save_review
from tests.browser.inspector import PageInspector
from tests.site.test_access import ROUTES
from tools.support.rounds import create_draft_round, create_started_round, rate_all_tasks
from tools.support.takes import add_history, add_submission, add_take, build_result

EXCLUDED_ROUTES = {
    # Routes that render no page: actions, redirects and downloads.
    *("accounts:sign-out", "accounts:sign-up-policy", "accounts:set-language"),
    *("takes:post", "takes:recording", "progress:next", "progress:latest"),
    *("accounts:time-zone", "classes:archive", "classes:import"),
    *("demo:sign-in", "prompts:model-recording"),
    *("dashboard:assign-drill", "dashboard:recording", "dashboard:praat", "dashboard:sheet"),
    *("regressions:export", "rating:invite"),
    *("rating:start", "rating:close", "rating:ratings", "rating:scores", "rating:clip"),
    *("api:schema", "api:not-found"),
    # Routes of confirmation pages, skipped here because test_forms.py inspects them.
    *("prompts:remove", "prompts:remove-model", "takes:delete-own-text", "classes:remove-teacher"),
    *("classes:renew-code", "assignments:withdraw", "assignments:remove-text"),
    *("regressions:change", "rating:remove-native", "api:revoke-token"),
    # Routes skipped here because test_privacy.py and test_api_docs.py inspect their pages.
    *(name for name in ROUTES if name.startswith(("privacy", "background", "api:docs"))),
}
RATING_ROUTES = {
    name for name in set(ROUTES) - EXCLUDED_ROUTES if name.startswith(("rating", "regress"))
}
CLASS_ROUTES = {
    name
    for name in set(ROUTES) - EXCLUDED_ROUTES
    if name.startswith(("classes", "assignments", "homework", "dashboard", "prompts:pronunciation"))
}


@pytest.fixture
def sitting(learner, content):
    sitting = uuid4()
    for prompt in get_library_prompts("nl", Kind.TEST):
        result = build_result(prompt.text, substitutions={"œy": "ʌu", "y": "u", "ɦ": ""})
        add_take(learner, prompt, result, sitting=sitting)
    return sitting


def test_learner_and_admin_pages_are_accessible_and_fit_phone_width(
    open_page, learner, outsider, prompt, recording, sitting, request
):
    inspector = PageInspector()
    page = open_page(permissions=[])
    inspector.inspect_paths(page, {"set-up": build_setup_path(), "closed": "/sign-up/"})
    School(open_sign_up=True).save()
    public_paths = {
        "home": "/",
        "sign-in": "/sign-in/",
        "sign-up": "/sign-up/",
        "not-found": "/nowhere/",
        "passages": "/nl/passages/",
        "passage": get_library_prompts("nl", Kind.PASSAGE).first().get_absolute_url(),
        "drills": "/nl/pairs/",
        "drill": "/nl/pairs/man-maan/",
        "pair": "/en/pairs/ship-sheep/2/",
        "sound": "/nl/sounds/œy/",
        "own-text-empty": "/nl/own-text/",
        "test-sentence": f"/nl/test/{uuid4()}/",
        "microphone": "/microphone/",
        "read": prompt.get_absolute_url(),
    }
    inspector.inspect_paths(page, public_paths)
    page.locator(".record").click()
    page.get_by_role("button", name="Listen").click()
    expect(page.locator(".notice:visible")).to_have_count(2)
    inspector.inspect_page(page, "read-problems")

    empty_paths = {"progress-empty": "/nl/progress/", "attempts-empty": "/attempts/"}
    inspector.inspect_paths(
        open_page(outsider), empty_paths | {"password": "/password/", "tokens": "/tokens/"}
    )

    add_history(learner, attempts=40, days=20)
    Prompt.objects.create(language="nl", kind=Kind.OWN, owner=learner, text="Ik woon in Utrecht.")
    error_options = {
        "substitutions": {"œy": "ʌu", "aː": "ɑ"},
        "omitted": "een",
        "pause_before": "rustige",
    }
    result = build_result(prompt.text, unjudged="ə ɦ t", **error_options)
    audio = build_wav_file(recording.pcm, recording.sample_rate)
    attempt = add_take(learner, prompt, result, recording=audio).get_absolute_url()
    populated_paths = {
        "sentences": "/nl/sentences/",
        "progress": "/nl/progress/",
        "attempts": "/attempts/",
        "own-text": "/nl/own-text/",
        "test": "/nl/test/",
        "report": f"/nl/test/{sitting}/",
        "delete": f"{attempt}delete/",
    }
    inspector.inspect_paths(open_page(learner, locale="nl"), populated_paths)
    for scheme in ("light", "dark"):
        page = open_page(learner, color_scheme=scheme)
        inspector.inspect_paths(page, {f"attempt-{scheme}": attempt})
        page.locator(".scored-text button").nth(2).click()
        inspector.inspect_page(page, f"word-{scheme}")
    inspector.inspect_paths(page, {"progress-dark": "/nl/progress/"})

    admin_paths = {
        "learners": "/manage/learners/",
        "add-learner": "/manage/learners/add/",
        "set-password": f"/manage/learners/{learner.pk}/password/",
        "add-teacher": "/manage/teachers/add/",
        "role": f"/manage/learners/{learner.pk}/role/",
        "texts": "/manage/texts/?search=huis",
        "add-text": "/manage/texts/add/",
        "record-model": f"/manage/texts/{prompt.pk}/recording/",
    }
    inspector.inspect_paths(
        open_page(request.getfixturevalue("administrator"), locale="nl"), admin_paths
    )

    assert inspector.findings == []
    assert inspector.routes == set(ROUTES) - EXCLUDED_ROUTES - CLASS_ROUTES - RATING_ROUTES


def test_class_pages_are_accessible_and_fit_phone_width(open_page, school, handed_in):
    inspector, url, learner = (
        PageInspector(),
        school.url,
        f"{school.url}learners/{school.learner.pk}/",
    )
    tabs = {tab: f"{tab}/" for tab in ("sounds", "trends", "review", "learners", "texts")}
    tabs |= {"grid": "", "cards": "learners/cards/"}
    other_class_url = school.other_class.get_absolute_url()
    empty_paths = {f"class-{name}-empty": other_class_url + tab for name, tab in tabs.items()}
    inspector.inspect_paths(open_page(school.other_teacher), empty_paths)

    for days_ago in range(4):
        result = build_result(handed_in.text, substitutions={"œy": "ʌu"}, op=7 - days_ago / 3)
        add_submission(school.learner, school.assignment, result, days_ago=days_ago)
    save_review(handed_in, school.teacher, flagged_keys=["0.1"], op=8, comment="Mooi gelezen!")
    text = {"text": "Wij blarfen in Gorinchem.", "has_guesses": True}
    school.classroom.texts.create(language="nl", kind=Kind.CLASS, **text)
    page = open_page(school.teacher, locale="nl")
    page.goto(f"{url}learners/")
    roster = "Naam\nJan van der Berg\nمحمد\n????\nZeynep Öztürk".encode()
    page.set_input_files("#id_roster", {"name": "a.csv", "mimeType": "text/csv", "buffer": roster})
    for button, name in [("Voorbeeld", "preview"), ("cursisten toevoegen", "imported")]:
        with page.expect_navigation():
            page.get_by_role("button", name=button).click()
        inspector.inspect_page(page, f"class-{name}")
    populated_paths = {
        f"class-{name}": url + tab for name, tab in tabs.items() if name != "cards"
    } | {
        "classes": "/classes/",
        "class-settings": f"{url}settings/",
        "class-export": f"{url}export/",
        "class-new": f"{url}assignments/new/",
        "class-edit": f"{url}assignments/{school.assignment.pk}/",
        "class-record": f"{url}texts/record/",
        "class-word": f"/manage/texts/{school.classroom.texts.get().pk}/pronunciation/",
        "class-take": f"{url}review/{handed_in.pk}/",
        "class-examples": f"{learner}examples/?sound=œy",
        "class-learner": learner,
        "class-remove": f"{learner}remove/",
    }
    inspector.inspect_paths(page, populated_paths)
    page.goto(f"{url}learners/")
    with page.expect_navigation():
        page.get_by_role("button", name="Herstellink").first.click()
    inspector.inspect_page(page, "class-reset-link")
    join_paths = {"code": "/join/", "join": f"/join/{school.classroom.code}/"}
    inspector.inspect_paths(
        open_page(), join_paths | {"reset": urlsplit(page.inner_text("#link")).path}
    )
    work_url = f"/assignments/{school.assignment.pk}/"
    homework_paths = {
        "due": "/assignments/",
        "work": work_url,
        "step": f"{work_url}1/",
        "leave": f"{url}leave/",
    }
    inspector.inspect_paths(open_page(school.classmate), homework_paths)
    page = open_page(school.learner)
    inspector.inspect_paths(
        page, {"news": "/assignments/", "reviewed": handed_in.get_absolute_url()}
    )

    assert inspector.findings == []
    assert inspector.routes | {"classes:reset-link"} >= CLASS_ROUTES


def test_rating_pages_are_accessible_and_fit_phone_width(
    open_page, rated_class, administrator, outsider
):
    school, inspector = rated_class, PageInspector()
    other_class_url = f"{school.other_class.get_absolute_url()}rounds/"
    empty_paths = {"rounds-empty": other_class_url, "round-new-empty": f"{other_class_url}new/"}
    inspector.inspect_paths(open_page(school.other_teacher), empty_paths)
    school.speakers[0].memberships.get().consent.delete()
    inspector.inspect_paths(open_page(school.learner), {"consent": f"{school.url}consent/"})

    raters = school.raters | {school.guest: "B", outsider: "B"}
    draft = create_draft_round(school.classroom, raters).get_absolute_url()
    round = create_started_round(school.classroom, raters)
    url, work_url = round.get_absolute_url(), f"/rate/{round.pk}/"
    page = open_page(school.guest)
    inspector.inspect_paths(
        page, {"invited": "/", "rate": work_url, "rate-overall": f"{work_url}1/"}
    )
    unrated_paths = {f"round-{name}-empty": f"{url}{name}/" for name in ("report", "calibration")}
    school.classroom.teachers.add(administrator)
    inspector.inspect_paths(open_page(administrator), unrated_paths)
    rate_all_tasks(round, part="overall")
    position = round.raters.get(user=school.guest).tasks.filter(rated=None).first().position
    inspector.inspect_paths(page, {"rate-specific": f"{work_url}{position}/"})
    rate_all_tasks(round)

    fit = fit_round(round, build_rated_items(round, *load_ratings(round)))
    take = school.speakers[1].takes.get()
    calibrated_result = build_result(take.text, regression=fit.regression.version)
    add_take(take.learner, take.prompt, replace(calibrated_result, checked_against_raters=True))
    calibrated_paths = {"progress-calibrated": "/nl/progress/", "agreed": "/assignments/"}
    inspector.inspect_paths(open_page(take.learner), calibrated_paths)
    populated_paths = {
        "rounds": f"{school.url}rounds/",
        "round-new": f"{school.url}rounds/new/",
        "round-draft": draft,
        "round-natives": f"{draft}natives/",
        "round": url,
        "round-remove": f"{url}raters/{round.raters.first().pk}/remove/",
        "round-delete": f"{url}delete/",
        "round-report": f"{url}report/",
        "round-calibration": f"{url}calibration/",
    }
    inspector.inspect_paths(open_page(school.teacher, locale="nl"), populated_paths)
    inspector.inspect_paths(
        open_page(administrator, locale="nl"), {"regressions": "/manage/calibration/"}
    )

    assert inspector.findings == []
    assert inspector.routes >= RATING_ROUTES
