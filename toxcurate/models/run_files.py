"""Emptying a run's folder of what toxcurate wrote there. Whatever else it holds is the user's, and stays."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from toxcurate.errors import CurateError
from toxcurate.files import remove
from toxcurate.models.base import MODELS
from toxcurate.models.runs import CHECKPOINT, FINGERPRINTS, MANIFEST, RULE, SPLITS, WEIGHTS, Run

LOCK = ".lock"
EMPTYING = ""  # in place of the digest, while an earlier run's files are deleted
_INNER_RUNS = ("members/*", "text-model")  # of `ensemble` and `two-step`
_MODELS_FILES = (WEIGHTS, "blend.json", "model.onnx", "transcripts.json")
_NAMED_BY_DIGEST = re.compile(r"probabilities/[0-9a-f]+\.npz|scores-[^/]+-[0-9a-f]{16}\.json")


def empty(run: Run) -> None:
    """Leaves the manifest. If this is killed, what is left passes neither for the old run nor a new one."""
    marked = run.manifest.model_copy(update={"data_digest": EMPTYING, "finished": False})
    Run(run.folder, marked).write_manifest()
    for folder in (path for pattern in _INNER_RUNS for path in run.folder.glob(pattern)):
        if (folder / MANIFEST).is_file():
            empty(Run(folder, run.manifest))  # its own manifest may be what is damaged
            if {path.name for path in folder.iterdir()} <= {MANIFEST, LOCK}:
                remove(folder)
    drop_checkpoint(run)
    own = _named_files(run)
    for path in sorted(run.folder.rglob("*"), reverse=True):  # a folder's files come before it
        name = path.relative_to(run.folder).as_posix()
        if path.is_dir() and name in {*own, "members", "probabilities"}:
            with suppress(OSError):  # it holds a file of the user's
                path.rmdir()
        elif name in own or _NAMED_BY_DIGEST.fullmatch(name):
            remove(path)


def _named_files(run: Run) -> set[str]:
    names = {SPLITS, RULE, FINGERPRINTS, *_MODELS_FILES, *run.manifest.saved_files}
    for task in run.manifest.recipe.task_names:
        names |= {f"{part}-{task}.npz" for part in ("ngram", "stack", "tagger")}
    splits = ["train", "validation", "test"]
    with suppress(CurateError):
        splits += run.splits
    return names | {f"scores-{quote(split, safe='')}.json" for split in splits}


def save_model(run: Run) -> None:
    """Notes in the manifest what the model writes, since one of the user's own names its files freely."""
    before = set(run.folder.rglob("*"))
    run.model.save(run.folder)
    added: set[Path] = set(run.folder.rglob("*")) - before
    run.manifest.saved_files = sorted(path.relative_to(run.folder).as_posix() for path in added)


def drop_checkpoint(run: Run) -> None:
    """A model of the user's own may keep its unfinished work in a format of its choice."""
    for path in run.folder.glob(CHECKPOINT if run.manifest.model in MODELS else "checkpoint.*"):
        remove(path)
