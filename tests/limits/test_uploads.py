"""Tests the limits on an upload's memory use, and on the files and URLs that it may open."""

import io
import json
import socket

import av
import numpy as np
import pytest

from tests.limits import media_files
from tests.limits.servers import assert_peak_memory_growth_below, request_path, upload_take

MAX_GROWTH_MEGABYTES = 200


@pytest.fixture
def samples(recording):
    return np.frombuffer(recording.pcm, "<i2")


def test_upload_rejects_expensive_files_with_specific_message(site, prompt, recording, samples):
    wav = recording.path.read_bytes()
    for content, expected_message in [
        (media_files.build_silent_opus(3), "longer than 6 minutes"),
        (media_files.set_channel_count(wav, 9), "more than 8 channels"),
        (media_files.set_channel_count(wav + bytes(10**7), 30_000), "not a recording"),
        (
            media_files.set_sample_table_size(
                media_files.encode_media(samples, "ipod", "aac"), 10**7
            ),
            "no sound",
        ),
    ]:
        with assert_peak_memory_growth_below(site, MAX_GROWTH_MEGABYTES):
            status, error = upload_take(site.url, content, prompt=prompt.pk)
        assert (status, error["code"]) == (400, "cannot_score")
        assert expected_message in error["message"]


def test_upload_with_large_image_is_scored_without_decoding_the_image(site, prompt, samples):
    for content in [
        media_files.add_cover_image(
            media_files.encode_media(samples, "mp3", "libmp3lame"), media_files.build_large_png()
        ),
        media_files.encode_media(samples, "mov", "pcm_s16le", media_files.build_large_png()),
    ]:
        with assert_peak_memory_growth_below(site, MAX_GROWTH_MEGABYTES):
            assert (
                upload_take(site.url, content, prompt=prompt.pk)[1]["result"]["status"] == "scored"
            )


def test_uploaded_playlist_opens_no_file_or_url(site, prompt, recording):
    (sibling_path := site.data_dir.parent / "beside.wav").write_bytes(recording.path.read_bytes())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.wav"
        for target in (sibling_path.name, sibling_path, sibling_path.as_uri(), address):
            for playlist in (
                f"ffconcat version 1.0\nfile {target}\n",
                f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{target}\n#EXT-X-ENDLIST\n",
                f"concat:{target}",
            ):
                assert upload_take(site.url, playlist.encode(), prompt=prompt.pk)[0] == 400
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_uploaded_mov_does_not_open_external_reference(site, prompt, samples, monkeypatch):
    referenced_mov = media_files.encode_media(samples, "mov", "pcm_s16le")
    (site.data_dir.parent / "beside.mov").write_bytes(referenced_mov)
    referring_mov = media_files.add_external_reference(
        media_files.encode_media(0 * samples, "mov", "pcm_s16le"), "beside.mov"
    )
    # Control: with external references enabled, FFmpeg reads the samples of the other file.
    monkeypatch.chdir(site.data_dir.parent)
    with av.open(io.BytesIO(referring_mov), container_options={"enable_drefs": "1"}) as container:
        assert any(frame.to_ndarray().any() for frame in container.decode(audio=0))
    assert upload_take(site.url, referring_mov, prompt=prompt.pk)[0] == 400


def test_oversized_upload_returns_413_in_requested_format_and_language(site):
    headers = {"Content-Length": str(10**10), "Accept-Language": "nl"}
    for path in ("/takes/", "/api/score/"):
        status, _, text = request_path(site.url, path, b"", headers)
        assert (status, json.loads(text)["code"]) == (413, "too_large")
    status, response_headers, text = request_path(site.url, "/nl/own-text/", b"", headers)
    assert (status, response_headers.get_content_type()) == (413, "text/html")
    assert '<html lang="nl">' in text
    assert "40 MB" in text


def test_chunked_upload_over_size_limit_returns_413(site):
    chunks = (bytes(10**6) for _ in range(60))
    with assert_peak_memory_growth_below(site, MAX_GROWTH_MEGABYTES):
        assert request_path(site.url, "/takes/", chunks)[0] == 413


def test_upload_with_text_over_length_limit_returns_cannot_score(site, recording):
    status, error = upload_take(
        site.url, recording.path.read_bytes(), language="nl", text="ja " * 1668
    )
    assert (status, error["code"]) == (400, "cannot_score")
    assert "longer than 5000 characters" in error["message"]
