"""Loading from the Hugging Face Hub or a folder. What is cached loads without a request to the hub."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError
from transformers.utils import cached_file, logging

from toxcurate.errors import CurateError

_VOCABULARIES = ("tokenizer.json", "vocab.txt", "merges.txt", "spiece.model", "sentencepiece.bpe.model")


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`. It never runs a repository's own code, since a stranger's run may name it."""

    def load(*, local_files_only: bool) -> Any:
        # With no vocabulary in the cache, transformers would quietly make a tokenizer that knows no words.
        if "Tokenizer" in kind.__name__ and local_files_only:
            local_files_only = any(isinstance(try_to_load_from_cache(name, f), str) for f in _VOCABULARIES)
        return kind.from_pretrained(
            name, local_files_only=local_files_only, trust_remote_code=False, **options
        )

    return _cache_first(name, load)


def pretrained_file(name: str, file: str) -> Path:
    return Path(_cache_first(name, partial(cached_file, name, file)))


def _cache_first(name: str, load: Callable[..., Any]) -> Any:
    """Loads quietly, and offline if it can: transformers asks the hub about every file, cached or not."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with suppress(OSError, ValueError):
            return load(local_files_only=True)
        return load(local_files_only=False)
    except (OSError, ValueError) as error:
        if isinstance(error.__cause__, GatedRepoError):
            raise CurateError(
                f"The pretrained model {name!r} is gated. Accept its terms on its Hugging Face page, "
                "and then run `hf auth login`."
            ) from error
        cause = str(error).strip().partition("\n")[0]
        raise CurateError(
            f"Cannot load the pretrained model {name!r}: {cause} Check the name or folder, and the network. "
            "To train with another, `curate models MODEL` shows the setting that names it."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
