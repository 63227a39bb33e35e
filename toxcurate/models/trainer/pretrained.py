"""Loading what transformers publishes. What is cached loads without a word to the hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from toxcurate.errors import CurateError

_VOCABULARIES = ("tokenizer.json", "vocab.txt", "merges.txt", "spiece.model", "sentencepiece.bpe.model")


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, which by itself asks the hub about every file, cached or not."""
    with suppress(OSError, ValueError):
        # With no vocabulary in the cache, transformers would quietly make a tokenizer that knows no words.
        if "Tokenizer" not in kind.__name__ or any(_is_cached(name, file) for file in _VOCABULARIES):
            return kind.from_pretrained(name, local_files_only=True, **options)
    return kind.from_pretrained(name, **options)


def changed_weights(run: Path) -> CurateError:
    return CurateError(
        f"The pretrained weights that {run} builds on have changed since it was trained. "
        "Put the earlier ones back, or train the run again."
    )


def _is_cached(name: str, file: str) -> bool:
    return isinstance(try_to_load_from_cache(name, file), str)


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Wraps `pretrained` calls: quiet when they work, and one clear message when they do not."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CurateError(
            f"Cannot load the pretrained model {name!r}: {cause} Check the name or folder, and the network. "
            "To use another, `curate models MODEL` shows the setting that names it."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
