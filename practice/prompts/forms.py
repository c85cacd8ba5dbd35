"""Forms for prompt texts, pronunciation corrections and model recordings."""

from typing import Any

from django import forms
from django.core.files import File
from django.utils.translation import gettext_lazy as _

from practice.content import load_content
from practice.core.input_errors import translate_input_error
from practice.core.wav import AUDIO_ACCEPT, convert_to_wav
from practice.prompts.models import Kind, Prompt
from practice.prompts.pronunciations import apply_correction
from practice.prompts.services import join_phones
from scoring.errors import InputError
from scoring.limits import MAX_TEXT_CHARACTERS
from scoring.text import Word, pronounce

MAX_OWN_TEXTS = 50


class PromptTextForm(forms.ModelForm):
    """Validates that `text` converts to phones in the form's or else the instance's language."""

    guessed_words: list[str]
    text = forms.CharField(
        label=_("Text"), max_length=MAX_TEXT_CHARACTERS, widget=forms.Textarea({"rows": 4})
    )

    class Meta:
        model = Prompt
        fields = ["text"]

    def clean_text(self) -> str:
        text = " ".join(self.cleaned_data["text"].split())
        if not (language := self.cleaned_data.get("language", self.instance.language)):
            return text
        try:
            words = pronounce(text, language)
        except InputError as error:
            raise forms.ValidationError(translate_input_error(error)) from error
        self.instance.phones = join_phones(words)
        self.guessed_words = [word.text for word in words if word.guessed]
        return text


class OwnTextForm(PromptTextForm):
    """Creates a learner's private prompt, up to `MAX_OWN_TEXTS` per owner."""

    def clean(self) -> dict[str, Any]:
        owner = self.instance.owner
        if owner and owner.own_texts.count() >= MAX_OWN_TEXTS:
            message = _("You have %(limit)s texts, and more do not fit. Delete one first.")
            raise forms.ValidationError(message, params={"limit": MAX_OWN_TEXTS})
        return self.cleaned_data

    def find_duplicate(self) -> Prompt | None:
        prompt = self.instance
        return prompt.owner.own_texts.filter(language=prompt.language, text=prompt.text).first()


class SentenceForm(PromptTextForm):
    """Adds a sentence to the library. A known topic name is stored as that topic's key."""

    class Meta:
        model = Prompt
        fields = ["language", "level", "topic", "text"]
        help_texts = {"topic": _("Sentences with the same topic are listed together.")}

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        language, text, topic = (self.cleaned_data[key] for key in ("language", "text", "topic"))
        sentences = Prompt.objects.listed().filter(language=language, kind=Kind.SENTENCE)
        if sentences.filter(text=text).exists():
            self.add_error("text", _("This sentence is already in the list."))
        for key, names in load_content(language).topics.items():
            if topic.casefold() in map(str.casefold, names.values()):
                self.cleaned_data["topic"] = key
        return self.cleaned_data


class CorrectionForm(forms.Form):
    """Validates a teacher's phone transcription of `word`."""

    phones = forms.CharField(
        label=_("Sounds"),
        max_length=200,
        help_text=_(
            "Put a space between sounds, a 1 after the stressed vowel, "
            "and a / between ways to say the word."
        ),
        widget=forms.TextInput(
            {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
        ),
    )

    def __init__(self, word: Word, language: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._word, self._language = word, language

    def clean_phones(self) -> str:
        # Accept ASCII ":" and "g" for the IPA symbols U+02D0 and U+0261, which keyboards lack.
        transcription = self.cleaned_data["phones"].replace(":", "ː").replace("g", "ɡ")
        phones = " ".join(transcription.strip("/ ").split())
        try:
            apply_correction(self._word, phones, self._language)
        except InputError as error:
            raise forms.ValidationError(translate_input_error(error)) from error
        return phones


class ModelRecordingForm(forms.Form):
    audio = forms.FileField(
        label=_("Or choose an audio file"), widget=forms.FileInput({"accept": AUDIO_ACCEPT})
    )

    def clean_audio(self) -> File:
        try:
            return convert_to_wav(self.cleaned_data["audio"])
        except InputError as error:
            raise forms.ValidationError(translate_input_error(error)) from error
