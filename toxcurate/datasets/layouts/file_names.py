"""What the name of a published file says: its split and its language."""

import re
from collections.abc import Collection
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.schemas.dataset_settings import TRIGGER_SPLIT
from toxcurate.schemas.layout_settings import LayoutSettings

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("dev", "devset", "development", "val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "testset"), "test"),
    "trigger": TRIGGER_SPLIT,
}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def splits_named(name: str) -> set[str]:
    splits = {_SPLIT_WORDS[word] for word in _words(name) if word in _SPLIT_WORDS}
    if TRIGGER_SPLIT in splits:
        splits.discard("test")
    return splits


def split_named(name: str) -> str | None:
    """The split that a name such as `eng_3_dev` speaks of, if any."""
    if len(splits := splits_named(name)) > 1:
        raise CurateError(f"The name {name!r} speaks of {' and '.join(sorted(splits))}. Keep one of them.")
    return min(splits, default=None)


def split_of_file(path: Path) -> str | None:
    """The split in a file's name, or else in that of a folder named after one, as in train/data.csv."""
    folder = path.absolute().parent.name
    return split_named(path.stem) or (
        split_named(folder) if folder.lower() in {*_SPLIT_WORDS, TRIGGER_SPLIT} else None
    )


def languages_of_file(path: Path, layout: LayoutSettings) -> list[str]:
    """The codes of the languages that the name mentions, in the layout's order."""
    words = _words(path.stem)
    return list(dict.fromkeys(code for word, code in layout.file_languages.items() if word in words))


def language_prefix(corpus: str, layout: LayoutSettings) -> str:
    """The start of a file name that `languages_of_file` reads as this corpus, such as "tamil-english_"."""
    first_words = {code: word for word, code in reversed(layout.file_languages.items())}
    words = [first_words.get(code, "") for code in corpus.split("-")]
    return f"{'-'.join(words)}_" if all(map(str.isalpha, words)) else ""


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files with these suffixes in a folder, and in its folders that are called data or a split."""
    folders = sorted(filter(Path.is_dir, folder.iterdir()))
    inner = [entry for entry in folders if entry.name == "data" or split_of_file(entry / "_")]
    return [
        path
        for place in (folder, *inner)
        for path in sorted(place.iterdir())
        if path.suffix.lower() in suffixes and path.is_file() and not path.name.startswith((".", "~"))
    ]
