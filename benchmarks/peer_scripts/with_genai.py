"""OpenVINO GenAI. Arguments: MODEL LANGUAGE words|segments WAV..."""

import json
import sys
import wave

import numpy as np

sys.modules["openvino_telemetry"] = None
import openvino_genai  # noqa: E402


def readable(part, name):
    try:
        return getattr(part, name)
    except UnicodeDecodeError as error:  # it stopped within a character
        return error.object.decode(errors="ignore")


model, language, timing, *files = sys.argv[1:]
options = {"word_timestamps": timing == "words"}
pipeline = openvino_genai.WhisperPipeline(model, "CPU", **options)
words, segments = [], []
for path in files:
    with wave.open(path) as file:
        sound = np.frombuffer(file.readframes(file.getnframes()), np.int16) / np.float32(32768)
    result = pipeline.generate(
        sound, language=f"<|{language}|>", task="transcribe", return_timestamps=True, **options
    )
    words += [(word.start_ts, word.end_ts, readable(word, "word")) for word in result.words or []]
    segments += [(chunk.start_ts, chunk.end_ts, readable(chunk, "text")) for chunk in result.chunks or []]
print(json.dumps([words, segments]))
