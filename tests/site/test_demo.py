"""End-to-end test of `hardop demo`."""

import re
from urllib.request import HTTPCookieProcessor, build_opener

from tools.support.processes import run_site


def test_demo_link_opens_populated_grid_and_shutdown_deletes_data(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    real_site_env = {"HARDOP_URL": "https://school.test", "HARDOP_DATABASE_URL": "the school's"}
    env = {"TMPDIR": str(scratch), **real_site_env}
    with run_site(tmp_path / "real", env=env, subcommand="demo") as site:
        opener = build_opener(HTTPCookieProcessor())
        response = opener.open(re.search(r"http\S+", site.output)[0])
        grid = response.read().decode()
        assert grid.count('<th scope="row">') >= 12
        assert "This is a demo" in grid
        assert len(set(re.findall(r"<b>(\d+\.\d)", grid))) > 1
        assert (
            "average of one or more days" in opener.open(f"{response.url}trends/").read().decode()
        )
        assert opener.open(f"{response.url}review/1/recording.wav").read(4) == b"RIFF"
    assert site.errors == ""
    assert not (tmp_path / "real").exists()
    assert list(scratch.glob("hardop*")) == []
