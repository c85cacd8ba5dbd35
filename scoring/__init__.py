"""Scores the pronunciation of read speech. This package never imports Django or `practice`."""

import os

from scoring.paths import get_data_directory

# Numba reads this variable only on first import, so it is set before any submodule loads.
os.environ.setdefault("NUMBA_CACHE_DIR", str(get_data_directory() / "numba"))
# Disable ONNX Runtime's telemetry, which otherwise creates a device id and sends data on import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
