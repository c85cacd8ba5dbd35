"""Tests the prompt library, added sentences, learners' own texts and model recordings."""

from dataclasses import replace

import pytest
from django.core.files.base import ContentFile
from pytest_django.asserts import assertContains, assertNotContains

from practice.content import load_content
from practice.prompts.forms import MAX_OWN_TEXTS
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts, get_next_prompt
from practice.prompts.services import update_library
from scoring.assessment.contrast_records import ContrastRecord
from scoring.limits import MAX_TEXT_CHARACTERS
from tools.support.takes import add_take, build_result

pytestmark = pytest.mark.django_db
parametrize_invalid_texts = pytest.mark.parametrize(
    "text",
    ["", "?!", "a " * MAX_TEXT_CHARACTERS, "مرحبا"],
    ids=["empty", "marks", "long", "script"],
)


@pytest.fixture
def add_prompt(administrator, make_client):
    def post_prompt(text, language="nl", topic="<i>Own</i>"):
        fields = {"language": language, "level": "A1", "topic": topic, "text": text}
        return make_client(administrator).post("/manage/texts/add/", fields, follow=True)

    return post_prompt


def test_update_library_does_not_restore_removed_prompt(
    content, client, administrator, make_client
):
    count, removed = Prompt.objects.count(), get_library_prompts("nl", Kind.SENTENCE).first()
    for prompt in (removed, get_library_prompts("nl", Kind.TEST).first()):
        make_client(administrator).post(f"/manage/texts/{prompt.pk}/remove/")
    update_library()
    assert Prompt.objects.listed().count() == count - 1
    assertNotContains(client.get("/nl/sentences/"), removed.text)
    assert client.get(removed.get_absolute_url()).status_code == 404


def test_update_library_applies_content_changes(content, prompt, monkeypatch):
    def load_revised_content(language):
        _, second, *others = load_content(language).sentences
        return replace(load_content(language), sentences=(replace(second, level="B2"), *others))

    obsolete, moved = get_library_prompts("nl", Kind.SENTENCE)[:2]
    monkeypatch.setattr("practice.prompts.services.load_content", load_revised_content)
    update_library()
    sentences = get_library_prompts("nl", Kind.SENTENCE)
    assert obsolete not in sentences
    assert sentences.get(pk=moved.pk).level == "B2"
    assert prompt in sentences


def test_get_next_prompt_follows_topic_order_and_wraps_around():
    first, second, third, only_english = (
        Prompt.objects.create(language=language, topic=topic, text="a")
        for language, topic in [("nl", "A"), ("nl", "B"), ("nl", "A"), ("en", "A")]
    )
    assert [get_next_prompt(p) for p in (first, third, second, only_english)] == [
        third,
        second,
        first,
        None,
    ]


def test_added_prompt_is_html_escaped(client, add_prompt):
    add_prompt('De kat &amp;\r\n de "hond".')
    for url in ("/", "/nl/sentences/", Prompt.objects.get().get_absolute_url()):
        page = client.get(url)
        assertContains(page, "De kat &amp;amp; de &quot;hond&quot;.")
        assertNotContains(page, "<i>")


def test_add_prompt_resolves_topic_name_to_key(add_prompt):
    key, names = next(iter(load_content("nl").topics.items()))
    add_prompt("Dit is nieuw.", topic=names["nl"].upper())
    assert Prompt.objects.get().topic == key


def test_add_prompt_reports_guessed_words_and_duplicates(add_prompt, prompt):
    assertContains(add_prompt("Ik zie een snorfelplomp."), "had to guess how to say: snorfelplomp")
    assertContains(add_prompt(prompt.text), "already in the list")
    assertContains(add_prompt("Hallo", "fr"), "errorlist")


@parametrize_invalid_texts
def test_invalid_text_is_rejected_and_redisplayed(add_prompt, learner, make_client, text):
    for page in (add_prompt(text), make_client(learner).post("/nl/own-text/", {"text": text})):
        assertContains(page, "errorlist")
        assertContains(page, f"{text}</textarea>")
    assert not Prompt.objects.exists()


@pytest.mark.parametrize(
    "path",
    ["/fr/sentences/", "/nl/sentences/?level=Z", "/nl/sounds/q/", "/nl/pairs/man-maan/99/"],
)
def test_unknown_library_path_returns_404(client, path):
    assert client.get(path).status_code == 404


def test_anonymous_own_text_is_rendered_but_not_stored(client):
    page = client.post("/nl/own-text/", {"text": 'Ik zeg "hallo".'})
    assertContains(page, 'data-text="Ik zeg &quot;hallo&quot;."')
    assert not Prompt.objects.exists()


def test_own_text_is_accessible_only_to_owner(client, learner, administrator, make_client):
    for _ in range(2):
        page = make_client(learner).post("/nl/own-text/", {"text": "Mijn geheim."}, follow=True)
        assertContains(page, "Mijn geheim.")
    own_text = Prompt.objects.get()
    take = add_take(learner, own_text, build_result(own_text.text))
    administrator_client = make_client(administrator)
    assertNotContains(administrator_client.get("/manage/texts/"), "geheim")
    for other in (client, administrator_client):
        assert other.get(own_text.get_absolute_url()).status_code == 404
    assert administrator_client.post(f"/read/{own_text.pk}/delete/").status_code == 404

    make_client(learner).post(f"/read/{own_text.pk}/delete/")
    assert not Prompt.objects.exists()
    assertContains(make_client(learner).get(take.get_absolute_url()), "Mijn geheim.")


def test_add_own_text_rejects_more_than_maximum(learner, make_client):
    Prompt.objects.bulk_create(Prompt(owner=learner, text="a") for _ in range(MAX_OWN_TEXTS))
    assertContains(make_client(learner).post("/nl/own-text/", {"text": "Ja."}), "Delete one first")
    assert Prompt.objects.count() == MAX_OWN_TEXTS


def test_model_recording_upload_and_removal_delete_previous_file(
    transactional_db, client, prompt, recording, administrator, make_client, settings
):
    def read_stored_pcm():
        return [path.read_bytes()[44:] for path in settings.MEDIA_ROOT.rglob("*.wav")]

    administrator_client, url = make_client(administrator), f"/manage/texts/{prompt.pk}/recording/"
    for _ in range(2):
        administrator_client.post(
            url, {"audio": ContentFile(recording.path.read_bytes(), "model.wav")}
        )
    assertContains(
        administrator_client.post(url, {"audio": ContentFile(b"text", "a.mp3")}), "not a recording"
    )
    assert read_stored_pcm() == [recording.pcm]
    assertContains(client.get(prompt.get_absolute_url()), f"/read/{prompt.pk}/model.wav")

    administrator_client.post(f"{url}remove/")
    assert read_stored_pcm() == []
    assertNotContains(client.get(prompt.get_absolute_url()), "model.wav")


def test_drill_page_reports_contrast_accuracy(content, client, monkeypatch):
    for record, expected_text in [
        ((40, 39), "the right word 39 out of 40 times"),
        ((3, 3), "Unchecked"),
        ((40, 20), "gives no verdict"),
    ]:
        contrast_record = ContrastRecord(*record)
        monkeypatch.setattr(
            "practice.learner.views.drills.load_contrast_record", lambda *_, r=contrast_record: r
        )
        assertContains(client.get("/nl/pairs/man-maan/"), expected_text)
