import pytest

from toxcurate.curate.speech.checkpoint import find_checkpoint
from toxcurate.curate.speech.transcriber import Transcriber
from toxcurate.curate.speech.vocabulary import Vocabulary


@pytest.fixture(scope="session")
def checkpoint():
    return find_checkpoint("openai/whisper-base")


@pytest.fixture(scope="session")
def vocabulary(checkpoint):
    return Vocabulary(checkpoint)


@pytest.fixture(scope="session")
def tokenize(checkpoint):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


@pytest.fixture(scope="session")
def transcriber(checkpoint):
    return Transcriber(checkpoint.name, runtime="openvino")
