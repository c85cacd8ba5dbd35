"""Reads and writes the `.npz` model file format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scoring.decoding.decoder import Decoder
from scoring.decoding.graph import build_phone_loop
from scoring.decoding.prompt_graph import Penalties
from scoring.errors import InputError
from scoring.language import Language

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelFile:
    """A NumPy archive of named arrays, plus settings stored as JSON. It never contains pickles."""

    settings: dict[str, Any]
    arrays: Mapping[str, np.ndarray]

    @classmethod
    def read_archive(cls, path: Path) -> ModelFile:
        """Read `path`, or raise InputError if it has another format version."""
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        settings = json.loads(arrays.pop("settings").tobytes())
        if settings.pop("format") != _FORMAT_VERSION:
            raise InputError(f"{path} was made for another version of Hardop.")
        return cls(settings, arrays)

    def write_archive(self, path: Path) -> None:
        """Write a compressed archive to `path`, creating its parent directories."""
        settings = json.dumps({"format": _FORMAT_VERSION} | self.settings).encode()
        contents: dict[str, Any] = {"settings": np.frombuffer(settings, np.uint8), **self.arrays}
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **contents)

    def build_decoder(self, language: Language) -> Decoder:
        """Build the decoder, or raise InputError if the file's units are not `language`'s."""
        if tuple(self.settings["units"]) != language.units:
            version = self.settings["version"]
            raise InputError(f"The model {version} has other phones than {language.name}.")
        return Decoder(
            language,
            self.arrays["transitions"],
            Penalties.from_settings(self.settings["penalties"]),
            build_phone_loop(self.arrays["unigram"], self.arrays["bigram"]),
        )
