"""Measures the time and peak RSS of `hardop score`, from one sentence to the maximum duration."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.utterances import (
    ENGLISH_NATIVES,
    SAMPLE_RATE,
    concatenate_utterances,
    load_dev_utterances,
    parse_arguments,
    write_audio,
)
from scoring.limits import MAX_AUDIO_SECONDS

# A forked child's ru_maxrss starts at its parent's RSS, so a small intermediate process runs the
# command and prints its seconds and peak kilobytes.
_MEASURE_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main() -> None:
    args = parse_arguments(__doc__)
    utterances = load_dev_utterances(args, ENGLISH_NATIVES)
    sentence_seconds = len(utterances[0].samples) / SAMPLE_RATE + 0.01
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "passage.wav")
        # The first run only fills Numba's kernel cache, and is not reported.
        for run_index, seconds in enumerate(
            [sentence_seconds, sentence_seconds, MAX_AUDIO_SECONDS / 10, MAX_AUDIO_SECONDS]
        ):
            utterance, _ = concatenate_utterances(utterances, seconds)
            write_audio(path, utterance.samples, "pcm_s16le")
            command = [str(Path(sys.executable).with_name("hardop")), "score", str(path), "--json"]
            command += ["--language", "en", "--text", utterance.text, "--model", args.model]
            output = subprocess.check_output(
                [sys.executable, "-c", _MEASURE_SCRIPT, *command], text=True
            )
            result, usage = output.splitlines()
            elapsed_seconds, kilobytes = map(float, usage.split())
            if run_index:
                print(
                    f"{len(utterance.samples) / SAMPLE_RATE:.0f} s, "
                    f"{len(utterance.text)} characters: {json.loads(result)['status']} "
                    f"in {elapsed_seconds:.2f} s and {kilobytes / 1024:.0f} MB"
                )


if __name__ == "__main__":
    main()
