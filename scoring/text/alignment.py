"""Grapheme-to-phone alignment: assigns the letters of a word to its phones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from scoring.text.phones import AlignedForm, PhoneInventory

# A state of the alignment search: the number of letters consumed, the number of phones consumed,
# and the index of the first letter of each consumed phone.
_SearchState = tuple[int, int, tuple[int, ...]]
_VOWEL_LETTERS = frozenset("aeiouyàâäéèêëîïóôöûü")
# The search takes quadratic time at worst, so input with more letters or phones than this, which
# no real word has, is aligned uniformly.
_MAX_SEARCH_LENGTH = 120


def _align_uniformly(word: str, codes: str) -> AlignedForm:
    boundaries = [index * len(word) // len(codes) for index in range(len(codes) + 1)]
    return AlignedForm(codes, tuple(word[start:end] for start, end in pairwise(boundaries)))


class GraphemeAligner:
    """Finds the alignment of letters and phones that needs the fewest edits.

    A regular grapheme-phone correspondence or a silent letter costs nothing. Any other insertion,
    deletion or substitution costs 1. The search is depth-first within each cost level.
    """

    def __init__(
        self, inventory: PhoneInventory, graphemes_by_phones: Mapping[str, str], silent_letters: str
    ) -> None:
        self._inventory = inventory
        self._silent_letters = frozenset(silent_letters)
        correspondences = defaultdict(list)
        for phones, graphemes in graphemes_by_phones.items():
            codes = inventory.encode_phones(phones.split())
            for grapheme in graphemes.split():
                correspondences[grapheme[0] + codes[0]].append((grapheme, codes))
        # Sorted by grapheme length, so that the search stack pops the longest grapheme first.
        self._correspondences = {
            key: sorted(pairs, key=lambda pair: len(pair[0]))
            for key, pairs in correspondences.items()
        }

    def align_word(self, word: str, codes: str) -> AlignedForm:
        """Align the letters of `word` with the phone codes in `codes`."""
        return self.align_with_cost(word, codes)[0]

    def align_with_cost(self, word: str, codes: str) -> tuple[AlignedForm, int]:
        """Return the alignment of `word` with `codes`, and the number of edits that it needs."""
        if max(len(word), len(codes)) > _MAX_SEARCH_LENGTH:
            return _align_uniformly(word, codes), len(codes)
        unmarked = self._inventory.strip_marks(codes)
        stack: list[_SearchState] = [(0, 0, ())]
        visited = set()
        cost = 0
        while True:
            frontier = []
            while stack:
                letter_index, phone_index, starts = state = stack.pop()
                if (letter_index, phone_index) in visited:
                    continue
                if letter_index == len(word) and phone_index == len(unmarked):
                    spans = zip((0, *starts[1:]), (*starts[1:], letter_index), strict=True)
                    letters = tuple([word[start:end] for start, end in spans])
                    return AlignedForm(codes, letters), cost
                visited.add((letter_index, phone_index))
                frontier.append(state)
                letter = word[letter_index : letter_index + 1]
                if letter in self._silent_letters:
                    stack.append((letter_index + 1, phone_index, starts))
                key = letter + unmarked[phone_index : phone_index + 1]
                for grapheme, phones in self._correspondences.get(key, ()):
                    if word.startswith(grapheme, letter_index) and unmarked.startswith(
                        phones, phone_index
                    ):
                        end = letter_index + len(grapheme)
                        new_starts = (letter_index,) + (end,) * (len(phones) - 1)
                        stack.append((end, phone_index + len(phones), starts + new_starts))
            stack = [
                successor
                for state in frontier
                for successor in self._generate_edits(word, unmarked, state)
            ]
            cost += 1

    def _generate_edits(self, word: str, codes: str, state: _SearchState) -> Iterator[_SearchState]:
        """Yield the states that one phone insertion, letter deletion or substitution reaches.

        A substitution pairs a vowel letter only with a vowel, and a consonant with a consonant.
        """
        letter_index, phone_index, starts = state
        has_phone = phone_index < len(codes)
        if has_phone:
            yield letter_index, phone_index + 1, (*starts, letter_index)
        if letter_index < len(word):
            yield letter_index + 1, phone_index, starts
            is_vowel = word[letter_index] in _VOWEL_LETTERS
            if has_phone and is_vowel == (codes[phone_index] in self._inventory.vowel_codes):
                yield letter_index + 1, phone_index + 1, (*starts, letter_index)
