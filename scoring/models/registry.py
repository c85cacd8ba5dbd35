"""Locates, loads and caches scoring models and their regressions."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from scoring.errors import InputError
from scoring.language import LANGUAGES_DIRECTORY, load_language
from scoring.paths import read_environment_path

if TYPE_CHECKING:
    from scoring.assessment.regression import Regression
    from scoring.models.base import ScoringModel

# Maps each model type to the module that defines its `read_model`. The modules are imported lazily,
# so that listing the model types does not import NumPy, Numba or ONNX Runtime.
MODEL_MODULES = {"paper": "scoring.models.gmm.model", "neural": "scoring.models.neural.model"}
DEFAULT_MODEL = "neural"


def get_model_directory() -> Path:
    """Return `HARDOP_MODEL_DIR`, or else the directory of the packaged models."""
    return read_environment_path("HARDOP_MODEL_DIR") or LANGUAGES_DIRECTORY


def get_model_path(model_directory: Path, language: str, model_type: str) -> Path:
    return model_directory / language / f"{model_type}.npz"


def get_regression_path(model_directory: Path, language: str, model_type: str) -> Path:
    return model_directory / language / f"{model_type}.regression.json"


@contextmanager
def _translate_load_errors(path: Path) -> Iterator[None]:
    """Convert any exception that is raised while loading `path` to InputError."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot open {error.filename}: {error.strerror}.") from error
    # NumPy, zipfile, json and ONNX Runtime each raise their own exception types for corrupt files.
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{path} is damaged, or a network that it uses: {cause}.") from error


@cache
def load_model(model_directory: Path, language: str, model_type: str) -> ScoringModel:
    """Return the cached model for the language code `language`, or raise InputError."""
    phone_set, module = load_language(language), import_module(MODEL_MODULES[model_type])
    path = get_model_path(model_directory, language, model_type)
    with _translate_load_errors(path):
        return module.read_model(phone_set, path)


@cache
def load_regression(model_directory: Path, language: str, model_type: str) -> Regression:
    """Return the cached regression that is stored next to the model, or raise InputError."""
    from scoring.assessment.regression_file import read_regression

    path = get_regression_path(model_directory, language, model_type)
    with _translate_load_errors(path):
        return read_regression(path)
