"""Measures the latency from the end of a take to its painted feedback, in Chromium."""

import argparse
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.live_site import format_percentiles, run_site_with_learner
from benchmarks.utterances import (
    DUTCH_NATIVES,
    ENGLISH_NATIVES,
    SAMPLE_RATE,
    Utterance,
    concatenate_utterances,
    load_utterances,
    read_dev_rows,
)
from tools.support import chromium

SENTENCE_SECONDS, PASSAGE_SECONDS = 5, 60
# If a take has not stopped automatically this long after its audio ends, the benchmark stops it.
AUTO_STOP_TIMEOUT_SECONDS = 4

# Sets `window.latency` to a promise of the milliseconds from state "scoring" to the next paint
# after "done". A timeout set in an animation frame callback fires after that frame is painted.
INSTALL_LATENCY_TIMER = """recorder => {
  window.latency = new Promise((resolve) => {
    let stoppedAt;
    new MutationObserver(() => {
      if (recorder.dataset.state === "scoring") stoppedAt = performance.now();
      if (recorder.dataset.state !== "done") return;
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - stoppedAt)));
    }).observe(recorder, { attributeFilter: ["data-state"] });
  });
}"""
WAIT_FOR_FEEDBACK = "s => Promise.race([latency, new Promise(r => setTimeout(r, 1000 * s))])"


def measure_feedback_latency(
    page: Page, microphone: chromium.FakeMicrophone, utterance: Utterance, url: str
) -> float | None:
    """Record one take, and return the milliseconds until its feedback is painted.

    Return None if the take was not scored, because an error message renders faster than feedback.
    """
    microphone.set_samples((utterance.samples.clip(-1, 1) * 32767).astype(np.int16))
    page.goto(url)
    page.locator("take-recorder").evaluate(INSTALL_LATENCY_TIMER)
    page.locator(".record").click()
    seconds = len(utterance.samples) / SAMPLE_RATE + AUTO_STOP_TIMEOUT_SECONDS
    # Await a promise instead of polling, which would compete with the server for the CPU.
    page.evaluate(WAIT_FOR_FEEDBACK, seconds)
    page.locator("take-recorder").evaluate("recorder => { recorder.stop() }")
    latency_ms = page.evaluate("latency")
    return latency_ms if page.locator("#op").count() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that contains speech/")
    parser.add_argument("--sentences", type=int, default=40, help="takes of 5 seconds")
    parser.add_argument("--passages", type=int, default=10, help="takes of 60 seconds")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    corpora = [
        load_utterances(read_dev_rows(args, corpus)[:150])
        for corpus in (DUTCH_NATIVES, ENGLISH_NATIVES)
    ]
    # Choose recordings about 1 s longer than the target, to allow for leading and trailing silence.
    sentences = sorted(
        (utterance for utterances in corpora for utterance in utterances),
        key=lambda utterance: abs(len(utterance.samples) / SAMPLE_RATE - SENTENCE_SECONDS - 1),
    )[: args.sentences]
    passages = [
        concatenate_utterances(corpora[index % 2][index * 3 :], PASSAGE_SECONDS + 3)[0]
        for index in range(args.passages)
    ]
    with run_site_with_learner() as session:
        from practice.prompts.models import Prompt

        urls = {
            utterance.text: Prompt.objects.create(
                language=utterance.row.language, text=utterance.text
            ).get_absolute_url()
            for utterance in sentences + passages
        }
        microphone = chromium.FakeMicrophone(session.directory)
        with chromium.launch_browser(microphone) as browser:
            context = browser.new_context(base_url=session.url, permissions=["microphone"])
            name, value = session.cookie
            context.add_cookies([{"name": name, "value": value, "url": session.url}])
            page = context.new_page()
            for utterances in filter(None, (sentences, passages)):
                latencies = [
                    measure_feedback_latency(page, microphone, utterance, urls[utterance.text])
                    for utterance in utterances
                ]
                scored = [latency_ms for latency_ms in latencies if latency_ms is not None]
                seconds = (
                    np.mean([len(utterance.samples) for utterance in utterances]) / SAMPLE_RATE
                )
                summary = format_percentiles(scored)
                print(f"{len(utterances)} recordings of {seconds:.0f} s: {summary} scored")


if __name__ == "__main__":
    main()
