"""Tests that the wheel contains everything the site and the scorer need."""

import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

from tools.support.processes import run_site, score_with_cli
from tools.support.recordings import RECORDINGS

CHECKOUT = Path(__file__).parent.parent


def test_importing_onnx_runtime_writes_no_telemetry_files(tmp_path):
    code = "import scoring.models.neural.network"
    subprocess.run([sys.executable, "-c", code], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.rglob("*onnxruntime*")) == []


def test_installed_wheel_serves_and_scores_outside_checkout(tmp_path):
    # The dependencies come from the running environment, so nothing is downloaded.
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline_options = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *offline_options, "--wheel-dir", tmp_path, CHECKOUT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    install_directory = tmp_path / "installed"
    subprocess.run(
        [*pip, "install", *offline_options, "--target", install_directory, wheel], check=True
    )
    run_options = {
        "command": install_directory / "bin" / "hardop",
        "env": {"PYTHONPATH": str(install_directory)},
    }

    (notices,) = install_directory.glob("*.dist-info/licenses/licences/THIRD-PARTY-NOTICES.md")
    assert "Copyright (c) 2022 OpenAI" in notices.read_text("utf-8")
    assert "Apache License" in notices.with_name("Apache-2.0.txt").read_text("utf-8")

    script = "import practice, scoring; print(practice.__file__, scoring.__file__, sep='\\n')"
    paths = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=run_options["env"], text=True
    )
    assert [Path(path).parent.parent for path in paths.splitlines()] == [install_directory] * 2

    for recording in (RECORDINGS["nl-huis"], RECORDINGS["en-garden"]):
        result = score_with_cli(
            recording.path, recording.language, recording.text, cwd=tmp_path, **run_options
        )
        assert result["status"] == "scored"
    with run_site(tmp_path / "data", **run_options) as site:
        assert b"Practise Dutch" in urlopen(site.url).read()
        dutch_request = Request(site.url, headers={"Accept-Language": "nl"})
        assert b"Oefen Nederlands" in urlopen(dutch_request).read()
        assert b"registerProcessor" in urlopen(f"{site.url}/static/js/pcm-worklet.js").read()
