"""Regenerate the docs' images: `python -m tools.update_screenshots [learner|teacher]`."""

import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import FilePayload, Locator, Page, ViewportSize

from benchmarks.live_site import run_site_with_learner
from tools.support import chromium
from tools.support.processes import run_site
from tools.synthesize_test_recordings import synthesize_pcm

IMAGES_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"
DESKTOP, PHONE = ViewportSize(width=860, height=700), ViewportSize(width=360, height=640)
TEXT, SPOKEN_TEXT = "Ons huis heeft een tuin.", "Ons hous heeft een tuin."


def save_screenshot(page: Page, name: str, **options: Any) -> None:
    page.screenshot(path=IMAGES_DIRECTORY / name, **options)
    quantized = (
        Image.open(IMAGES_DIRECTORY / name)
        .convert("RGB")
        .quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
    )
    quantized.save(IMAGES_DIRECTORY / name, optimize=True)


def save_cropped_screenshot(page: Page, selector: str, name: str) -> None:
    page.mouse.move(0, 0)
    bottom = page.locator(selector).first.evaluate(
        "e => e.getBoundingClientRect().bottom + scrollY"
    )
    clip = {"x": 0, "y": 0, "width": page.evaluate("innerWidth"), "height": bottom + 14}
    save_screenshot(page, name, full_page=True, clip=clip)


def capture_learner_pages(page: Page, microphone: chromium.FakeMicrophone, session: Any) -> None:
    def record_text(recorder: Page | Locator, text: str) -> None:
        microphone.set_samples(synthesize_pcm(text, "nl"))
        recorder.locator(".record").click()
        recorder.locator(".feedback").wait_for()

    page.goto("/nl/sentences/")
    page.get_by_role("link", name=TEXT).click()
    record_text(page, SPOKEN_TEXT)
    save_cropped_screenshot(page, ".scores", "feedback.png")

    page.set_viewport_size(PHONE)
    page.locator(".scored-text button").nth(1).click()
    save_screenshot(page, "word.png")
    page.goto("/nl/pairs/man-maan/")
    record_text(page.get_by_role("group", name="man", exact=True), "maan")
    page.mouse.move(0, 0)
    save_screenshot(page, "pair.png")

    name, value = session.cookie
    page.context.add_cookies([{"name": name, "value": value, "url": session.url}])
    page.set_viewport_size(DESKTOP)
    page.goto("/nl/progress/")
    save_cropped_screenshot(page, ".sound-map", "progress.png")


def capture_teacher_pages(page: Page, link: str) -> None:
    page.goto(link)
    url = page.url
    save_cropped_screenshot(page, "#grid tbody tr:nth-child(6)", "grid.png")
    page.goto(f"{url}sounds/")
    save_cropped_screenshot(page, ".heat tbody tr:nth-child(5)", "sounds.png")
    page.goto(f"{url}review/")
    page.locator("a.row:has(.attention)").first.click()
    save_cropped_screenshot(page, ".keys", "review.png")
    page.goto(f"{url}learners/")
    roster = b"Class list\n\nFirst name;Last name\nSample;15\nSample;16\nSample;16\nSample;01\n"
    page.set_input_files(
        "#id_roster", FilePayload(name="a.csv", mimeType="text/csv", buffer=roster)
    )
    page.get_by_role("button", name="Preview").click()
    save_cropped_screenshot(page, ".notice.warning + .rows", "roster.png")


def update_teacher_images() -> None:
    with (
        tempfile.TemporaryDirectory() as directory,
        run_site(Path(directory, "data"), subcommand="demo") as site,
        chromium.launch_browser(chromium.FakeMicrophone(Path(directory))) as browser,
    ):
        page = browser.new_page(viewport={"width": 960, "height": 700}, locale="en")
        capture_teacher_pages(page, re.findall(r"http\S+", site.output)[0])


def update_learner_images() -> None:
    with run_site_with_learner() as session:
        from tools.support.takes import add_history

        add_history(session.learner, attempts=60, days=20)
        # Give every take a recording name, so that the screenshots do not show the notice that the
        # recordings have expired.
        session.learner.takes.update(recording="made-up.wav")
        microphone = chromium.FakeMicrophone(session.directory)
        with chromium.launch_browser(microphone) as browser:
            options: dict[str, Any] = {
                "viewport": DESKTOP,
                "permissions": ["microphone"],
                "locale": "en",
            }
            capture_learner_pages(
                browser.new_page(base_url=session.url, **options), microphone, session
            )


if __name__ == "__main__":
    for guide in sys.argv[1:] or ["learner", "teacher"]:
        {"learner": update_learner_images, "teacher": update_teacher_images}[guide]()
