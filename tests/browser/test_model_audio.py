"""Tests playback of a prompt's example pronunciation, from a recording or speech synthesis."""

from playwright.sync_api import expect

# Headless Chromium has no synthesis voices, so stub them and record utterances in `spoken`.
FAKE_VOICES = """voices => {
  window.spoken = [];
  window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text } };
  speechSynthesis.getVoices = () => voices;
  speechSynthesis.speak = ({ text, voice, rate }) => spoken.push([text, voice.name, rate < 1]);
}"""
UNSUITABLE_VOICES = [
    {"name": "English", "lang": "en-US", "localService": True, "default": True},
    {"name": "Remote", "lang": "nl-NL", "localService": False},
]


def test_listen_button_uses_only_local_voice_of_prompt_language(open_page, prompt):
    page = open_page()
    page.goto(prompt.get_absolute_url())
    page.evaluate(FAKE_VOICES, UNSUITABLE_VOICES)
    page.get_by_role("button", name="Listen").click()
    expect(page.get_by_text("This device has no voice for Dutch")).to_be_visible()
    assert page.evaluate("spoken") == []

    page.evaluate(
        FAKE_VOICES, [*UNSUITABLE_VOICES, {"name": "Dutch", "lang": "nl_NL", "localService": True}]
    )
    for name in ("Listen", "Slowly"):
        page.get_by_role("button", name=name).click()
    assert page.evaluate("spoken") == [[prompt.text, "Dutch", False], [prompt.text, "Dutch", True]]


def test_listen_buttons_play_model_recording_at_normal_and_slow_rate(
    open_page, record_speech, administrator, prompt
):
    page = open_page(administrator)
    page.goto("/manage/texts/?search=rustige+straat")
    page.get_by_role("link", name="Model recording").first.click()
    record_speech(page, prompt.text)
    expect(page.get_by_role("timer")).to_have_text("0:01")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    page.get_by_role("button", name="Save the recording").click()
    expect(page.get_by_text("Learners now hear this recording")).to_be_visible()

    page = open_page()
    page.goto(prompt.get_absolute_url())
    page.evaluate("""() => {
      const { play } = Audio.prototype;
      Audio.prototype.play = async function () {
        await play.call(this);
        console.log(this.duration > 0.9, this.playbackRate < 1);
      };
    }""")
    for name, expected_log in [("Listen", "true false"), ("Slowly", "true true")]:
        with page.expect_console_message() as console_event:
            page.get_by_role("button", name=name).click()
        assert console_event.value.text == expected_log
