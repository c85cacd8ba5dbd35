"""Write operations on prompts."""

from collections.abc import Iterator

from django.core.files import File
from django.db import transaction

from practice.background.services import delete_learner_exports
from practice.content import load_content
from practice.prompts.models import Kind, Prompt
from practice.prompts.pronunciations import pronounce_with_corrections
from practice.storage.database import checkpoint_wal
from scoring.language import list_language_codes
from scoring.text import Word, pronounce

_SYNCHRONIZED_FIELDS = ["level", "topic", "title", "position"]


def join_phones(words: list[Word]) -> str:
    """Return the space-separated phones of each word's primary pronunciation."""
    return " ".join(phone for word in words for phone in word.pronunciations[0].phones)


@transaction.atomic
def update_library() -> None:
    """Synchronize the library's Prompt rows with the shipped content. Removed rows stay removed."""
    stored_prompts = {
        _get_natural_key(prompt): prompt for prompt in Prompt.objects.exclude(position=None)
    }
    new_prompts, changed_prompts = [], []
    for language in list_language_codes():
        for position, prompt in enumerate(_build_library_prompts(language)):
            prompt.language, prompt.position = language, position
            existing = stored_prompts.pop(_get_natural_key(prompt), None)
            if existing is None:
                prompt.phones = join_phones(pronounce(prompt.text, language))
                new_prompts.append(prompt)
            elif any(getattr(existing, f) != getattr(prompt, f) for f in _SYNCHRONIZED_FIELDS):
                prompt.pk = existing.pk
                changed_prompts.append(prompt)
    Prompt.objects.bulk_create(new_prompts)
    Prompt.objects.bulk_update(changed_prompts, _SYNCHRONIZED_FIELDS)
    obsolete_prompts = Prompt.objects.filter(
        pk__in=[prompt.pk for prompt in stored_prompts.values()]
    )
    obsolete_prompts.update(removed=True, position=None)


@transaction.atomic
def correct_word(prompt: Prompt, key: str, phones: str | None) -> None:
    """Store `phones` as the correction of the word `key`, or delete the correction if it is None.

    Existing takes keep the corrections with which they were scored.
    """
    prompt.refresh_from_db(from_queryset=Prompt.objects.select_for_update())
    prompt.corrections.pop(key, None)
    if phones:
        prompt.corrections[key] = phones
    words = pronounce_with_corrections(prompt.text, prompt.language, prompt.corrections)
    prompt.phones, prompt.has_guesses = join_phones(words), any(word.guessed for word in words)
    prompt.save(update_fields=["corrections", "phones", "has_guesses"])


def remove_prompt(prompt: Prompt) -> None:
    prompt.removed = True
    prompt.save(update_fields=["removed"])


@transaction.atomic
def delete_own_text(prompt: Prompt) -> None:
    """Delete a learner's private prompt, and the exports that may contain it."""
    assert prompt.owner_id
    delete_learner_exports(prompt.owner_id)
    prompt.delete()
    transaction.on_commit(checkpoint_wal)


@transaction.atomic
def set_model_recording(prompt: Prompt, wav: File | None) -> None:
    """Replace the prompt's example recording with `wav`, or remove it if `wav` is None.

    The previous file is deleted after the transaction commits.
    """
    prompt.refresh_from_db(from_queryset=Prompt.objects.select_for_update())
    storage, previous_name = prompt.model_recording.storage, prompt.model_recording.name
    prompt.model_recording = wav or ""
    prompt.save(update_fields=["model_recording"])
    if previous_name:
        transaction.on_commit(lambda: storage.delete(previous_name))


def _get_natural_key(prompt: Prompt) -> tuple[str, ...]:
    return prompt.language, prompt.kind, prompt.text, prompt.drill, prompt.other_word


def _build_library_prompts(language: str) -> Iterator[Prompt]:
    content = load_content(language)
    for kind, texts in ((Kind.SENTENCE, content.sentences), (Kind.PASSAGE, content.passages)):
        for text in texts:
            yield Prompt(
                kind=kind, text=text.text, level=text.level, topic=text.topic, title=text.title
            )
    for drill in content.drills:
        for pair in drill.pairs:
            for word, other in (pair, pair[::-1]):
                yield Prompt(kind=Kind.DRILL, text=word, other_word=other, drill=drill.slug)
    for sentences in content.test_sets:
        yield from (Prompt(kind=Kind.TEST, text=text) for text in sentences)
