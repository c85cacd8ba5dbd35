"""CPU time of text-to-phone conversion on worst-case input of the maximum length.

It needs no corpus. The exit status is 1 if any input takes longer than `MAX_CPU_SECONDS`.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

from scoring.language import list_language_codes
from scoring.limits import MAX_TEXT_CHARACTERS
from scoring.text import build_words_from_phones, pronounce

MAX_CPU_SECONDS = 3
# Each fragment is repeated to form a worst-case input text of MAX_TEXT_CHARACTERS characters.
TEXT_FRAGMENTS = ("a", "lopen", "7", "1.", "1,000", "a-", "'a", "aB", "XV", "x ")


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Return the CPU seconds of one call of `function`. A second call would hit caches."""
    start = time.process_time()
    function()
    return time.process_time() - start


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    cases = {}
    for language in list_language_codes():
        # Load the lexicon, the G2P model and num2words first, so that no timed case includes
        # loading them.
        pronounce("flarpen 7", language)
        for fragment in TEXT_FRAGMENTS:
            text = fragment * (MAX_TEXT_CHARACTERS // len(fragment))
            cases[f"pronounce, {language}, {fragment!r}"] = partial(pronounce, text, language)
    repeat_count = MAX_TEXT_CHARACTERS // 2
    cases["build_words_from_phones, en, 'ab'"] = partial(
        build_words_from_phones, "ab" * repeat_count, "K IY1 " * repeat_count, "en"
    )
    timings = sorted(((measure_cpu_seconds(case), label) for label, case in cases.items()))
    print("| Function, language, repeated text | CPU ms |\n| --- | --- |")
    for seconds, label in reversed(timings):
        print(f"| {label} | {1000 * seconds:,.0f} |")
    if slow_labels := [label for seconds, label in timings if seconds > MAX_CPU_SECONDS]:
        raise SystemExit(f"CPU time exceeds {MAX_CPU_SECONDS} s for: {'; '.join(slow_labels)}")


if __name__ == "__main__":
    main()
