import pytest


@pytest.fixture
def set_variables(monkeypatch, tmp_path):
    """A function that sets HARDOP_ variables from keywords. The data directory starts empty."""

    def set_values(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"HARDOP_{name.upper()}", str(value))

    set_values(data_dir=tmp_path / "data")
    return set_values
