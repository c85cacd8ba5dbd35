"""Builds the speech encoder: Whisper's frozen encoder, with a projection of its upper layers."""

from collections.abc import Sequence
from pathlib import Path

import librosa
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperModel

from scoring.arrays import Floats
from scoring.audio.telephone import FRAME_SAMPLES
from scoring.models.neural.features import LogMelExtractor
from scoring.streaming.inference import WINDOW_SAMPLES
from scoring.training.neural.export import export_onnx

PRETRAINED_MODEL = "openai/whisper-base"
STATE_SIZE = 768
_FIRST_OUTPUT_LAYER = 2
_PEAK_LEVEL_DB = -16


def create_log_mel_extractor() -> LogMelExtractor:
    """Return an extractor of Whisper's 80 log-mel bands from 8 kHz audio.

    A 25 ms window has 40 Hz bins at 8 kHz, as at Whisper's 16 kHz, so the filter bank is Whisper's
    up to 4 kHz. The window is doubled in amplitude, because it spans half as many samples.
    """
    filter_bank = librosa.filters.mel(sr=16000, n_fft=400, n_mels=80)[:, :101]
    window = librosa.filters.get_window("hann", 200) * 2 * 10 ** (_PEAK_LEVEL_DB / 20)
    centers = librosa.mel_frequencies(82, fmax=8000)[1:-1]
    floor = np.where((centers > 200) & (centers < 3700), 1e-6, 1e-7)
    return LogMelExtractor(
        window.astype(np.float32), np.ascontiguousarray(filter_bank.T), floor.astype(np.float32)
    )


class Encoder(nn.Module):
    """Whisper's encoder, run on the input's own length instead of padded to 30 s."""

    def __init__(self) -> None:
        super().__init__()
        whisper = WhisperModel.from_pretrained(PRETRAINED_MODEL).encoder
        self.conv1, self.conv2, self.layers = whisper.conv1, whisper.conv2, whisper.layers
        self.head_count = whisper.config.encoder_attention_heads
        positions = whisper.embed_positions.weight.detach()
        self.position_embeddings = positions[: WINDOW_SAMPLES // FRAME_SAMPLES // 2].clone()
        self.mean, self.scale = torch.zeros(1), torch.ones(1)
        self.projection: nn.Module = nn.Identity()

    def forward(self, mel: Tensor) -> Tensor:
        """Map log-mel features (frames, 80) to encoder states (frames / 2, STATE_SIZE)."""
        hidden = functional.gelu(self.conv2(functional.gelu(self.conv1(mel.T[None]))))[0].T
        hidden = (hidden + self.position_embeddings[: hidden.shape[0]])[None]
        outputs = []
        for layer in self.layers:
            normalized = layer.self_attn_layer_norm(hidden)
            hidden = hidden + self._apply_attention(layer.self_attn, normalized)
            hidden = hidden + layer.fc2(functional.gelu(layer.fc1(layer.final_layer_norm(hidden))))
            outputs.append(functional.layer_norm(hidden, (self.conv1.out_channels,)))
        stacked = torch.cat(outputs[_FIRST_OUTPUT_LAYER:], dim=-1)
        return self.projection(((stacked - self.mean) / self.scale).clamp(-6, 6))[0]

    def _apply_attention(self, attention: nn.Module, hidden: Tensor) -> Tensor:
        """Apply self-attention to `hidden` (1, time steps, channels) with the layer `attention`."""
        channels = self.conv1.out_channels
        head_size = channels // self.head_count
        query, key, value = (
            attention.get_submodule(name)(hidden)
            .reshape(-1, self.head_count, head_size)
            .transpose(0, 1)
            for name in ("q_proj", "k_proj", "v_proj")
        )
        weights = (query * head_size**-0.5 @ key.transpose(1, 2)).softmax(-1)
        return attention.get_submodule("out_proj")(
            (weights @ value).transpose(0, 1).reshape(1, -1, channels)
        )

    @torch.no_grad()
    def fit_projection(self, mels: Sequence[Floats]) -> None:
        """Fit the standardization and a partly whitening PCA on `mels`, each (frames, 80)."""
        # `forward` clamps its standardized outputs. To collect unclamped ones for the fit, set a
        # temporary scale of 10, which `forward` divides by, and multiply the results by 10.
        self.scale = torch.full((1,), 10.0)
        frames = 10 * torch.cat([self(torch.from_numpy(mel)) for mel in mels])
        self.mean, self.scale = frames.mean(0), frames.std(0)
        standardized = ((frames - self.mean) / self.scale).clamp(-6, 6)
        variances, components = torch.linalg.eigh(standardized.T @ standardized / len(standardized))
        variances, components = variances.flip(0)[:STATE_SIZE], components.flip(1)[:, :STATE_SIZE]
        gains = variances**-0.25 / variances.sqrt().mean().sqrt()
        projection = nn.Linear(len(components), STATE_SIZE, bias=False)
        projection.weight.copy_((components * gains).T)
        self.projection = projection


def build_encoder(audio: Sequence[Floats], output_path: Path) -> None:
    """Export the encoder to `output_path`, with its projection fitted on 8 kHz telephone audio."""
    extract_log_mel = create_log_mel_extractor()
    mels = [extract_log_mel(samples[:WINDOW_SAMPLES]) for samples in audio]
    encoder = Encoder().eval().requires_grad_(False)
    encoder.fit_projection(mels)
    export_onnx(encoder, {"mel": torch.from_numpy(mels[0])}, output_path)
