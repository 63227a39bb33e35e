"""What works, and what says what to install, when the packages of the `train` extra cannot be found."""

import json
import subprocess
import sys

from tests.media import make_audio, speech
from tests.models.tiny import export_texts

SCRIPT = """
import json, sys
from importlib.machinery import PathFinder

class WithoutTrain(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        absent = "accelerate emoji matplotlib onnx onnxruntime PIL sentencepiece torch transformers".split()
        return None if name in absent else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = WithoutTrain
from tests.command import run_curate

results = [run_curate(*command.replace("@", sys.argv[1]).split(), ok=None) for command in sys.argv[2:]]
print(json.dumps([result.stderr if result.status else None for result in results]))
"""
WORKING = (
    "models",
    "models stack",
    "grid",
    "train ngram @/dataset --out @/ngram",
    "train ensemble @/dataset --out @/both --set members=ngram,stack",
    "evaluate @/both",
    "compare @/ngram @/both @/both/members/stack --dataset @/dataset",
    "predict @/both kettadagide",
    "predict @/ngram @/talk.wav --transcriber openai/whisper-tiny",
)
REFUSED = (
    *(f"train {model} @/dataset --out @/refused" for model in ("mbert", "wav2vec2", "toxvidlm", "ensemble")),
    "train stack @/dataset --out @/refused --set encoder=any",
    "grid mmob-table-2 @/dataset --out @/refused",
    "compress @/ngram --out @/refused",
)


def test_the_linear_models_work_and_the_others_say_what_to_install(tmp_path):
    export_texts(tmp_path)
    make_audio(tmp_path / "talk.wav", speech("Thanks, that is a lovely song."))
    command = [sys.executable, "-c", SCRIPT, tmp_path, *WORKING, *REFUSED]
    errors = dict(zip(WORKING + REFUSED, json.loads(subprocess.check_output(command)), strict=True))
    assert {name: errors[name] for name in WORKING} == dict.fromkeys(WORKING)
    assert [name for name in REFUSED if "[train]" not in (errors[name] or "")] == []
    assert not (tmp_path / "refused").exists()
