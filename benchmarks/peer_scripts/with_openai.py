"""openai-whisper, at its defaults. Arguments: MODEL LANGUAGE WAV"""

import json
import os
import sys
import wave

import numpy as np
import torch
import whisper

model, language, path = sys.argv[1:]
torch.set_num_threads(os.cpu_count())  # its default counts two hardware threads as one core
with wave.open(path) as file:
    sound = np.frombuffer(file.readframes(file.getnframes()), np.int16) / np.float32(32768)
result = whisper.load_model(model, "cpu").transcribe(sound, language=language, fp16=False)
print(json.dumps([(segment["start"], segment["end"], segment["text"]) for segment in result["segments"]]))
