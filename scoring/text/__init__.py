"""Text-to-phone conversion: the native pronunciations of the words of a prompt."""

from scoring.text.prompt import build_words_from_phones, pronounce
from scoring.text.word import Pronunciation, Word

__all__ = ["Pronunciation", "Word", "build_words_from_phones", "pronounce"]
