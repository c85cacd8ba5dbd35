"""Tests the classroom workflow end to end: roster import, assignment, submission and review."""

from uuid import uuid4

from playwright.sync_api import expect

from practice.accounts.models import User
from practice.core.wav import build_wav_file
from practice.takes.models import Review

TEXT = "Ons huis heeft een tuin."
ROSTER = "Klas 2B\n\nVoornaam;Tussenvoegsel;Achternaam\nJan;van der;Berg\nZeynep;;Öztürk\n"


def test_teacher_assigns_learner_submits_and_teacher_reviews_by_keyboard(open_page, record_speech):
    teacher = open_page(User.objects.create_user("teacher", is_teacher=True))
    teacher.goto("/classes/")
    teacher.get_by_label("Name").fill("2B")
    teacher.get_by_role("button", name="Create class").click()
    roster = {"name": "2B.csv", "mimeType": "text/csv", "buffer": ROSTER.encode("cp1252")}
    teacher.get_by_label("CSV or Excel file").set_input_files(roster)
    teacher.get_by_role("button", name="Preview").click()
    teacher.get_by_role("button", name="Add 2 learners").click()
    card = teacher.locator(".sign-in-cards li", has_text="Öztürk").locator("dd")
    expect(card).to_have_count(2)
    username, password = card.all_inner_texts()
    teacher.get_by_role("link", name="New assignment").click()
    teacher.get_by_label("Title").fill("At home")
    teacher.get_by_label(TEXT).check()
    teacher.get_by_role("button", name="Assign").click()
    row = teacher.get_by_role("row", name="Zeynep Öztürk")
    expect(row).to_contain_text("not started")

    learner = open_page()
    learner.goto("/sign-in/")
    learner.get_by_label("Username").fill(username)
    learner.get_by_label("Password").fill(password)
    learner.get_by_role("button", name="Sign in").click()
    learner.get_by_role("link", name="At home").click()
    learner.get_by_role("link", name="Start").click()
    record_speech(learner, TEXT)
    expect(learner.locator(".scored-text")).to_be_visible()

    row.get_by_role("link", name="done").click()
    teacher.get_by_role("link", name=TEXT).click()
    teacher.wait_for_load_state()
    expect(teacher.get_by_role("button", name="Listen")).to_be_focused()
    teacher.keyboard.press("p")
    expect(teacher.locator("audio")).not_to_have_js_property("currentTime", 0)
    for key in ("ArrowRight", "Space", "m", "8", "Escape", "c"):
        teacher.keyboard.press(key)
    teacher.keyboard.type("Mooi gelezen!")
    teacher.keyboard.press("Control+Enter")
    expect(teacher.get_by_text("Nothing is waiting")).to_be_visible()
    assert [(review.op, len(review.flags)) for review in Review.objects.all()] == [(8, 1)]

    learner.goto("/")
    learner.get_by_role("link", name="Mooi gelezen!").click()
    expect(learner.locator(".review")).to_contain_text("Mooi gelezen!")


def test_play_all_plays_examples_and_phone_keys_edit_pronunciation(
    open_page, school, handed_in, prompt
):
    page = open_page(school.teacher)
    page.goto(f"{school.url}sounds/")
    page.get_by_role("link", name="0/1").click()
    page.get_by_role("button", name="Play all").click()
    page.wait_for_function("() => document.querySelector('audio').played.length > 0")

    page.goto(f"/manage/texts/{prompt.pk}/pronunciation/?word=2")
    page.get_by_role("button", name="t tas").click()
    page.get_by_role("button", name="This is how it is said").click()
    expect(page.get_by_role("link", name="huis")).to_contain_text("ɦœyst")


def test_unscored_assessment_sentence_can_be_skipped(open_page, learner):
    page = open_page(learner)
    page.goto(f"/nl/test/{uuid4()}/")
    silence = build_wav_file(bytes(32_000), 16_000).open().read()
    page.set_input_files(
        "[type=file]", {"name": "a.wav", "mimeType": "audio/wav", "buffer": silence}
    )
    page.get_by_role("button", name="Skip this sentence").click()
    expect(page.locator("#step")).to_contain_text("2 of 10")
