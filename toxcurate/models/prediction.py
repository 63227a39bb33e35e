"""`predict`: a model's answers for texts, files of texts, exports, and recordings of any length."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from toxcurate.arguments import one_or_many
from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.datasets.layouts.roles import declared_headings
from toxcurate.datasets.reading import is_export, is_exported_clip, read_dataset
from toxcurate.display import streamed
from toxcurate.errors import CurateError
from toxcurate.models.answers.from_classifier import ReadyMade, names_classifier
from toxcurate.models.data import PUBLISHED_ID, Data, check_inputs
from toxcurate.models.runs import Run, load_run
from toxcurate.tables import TABLE_SUFFIXES, read_table, read_text, usual_role
from toxcurate.tables.frames import table_frame
from toxcurate.tables.roles import check_role_names

Prediction = dict[str, Any]
Predictor = Run | ReadyMade
_ROWS_AT_ONCE = 4096


@streamed
def predict(
    run: Run | str | Path,
    inputs: Iterable[str | Path] | str | Path,
    transcriber: str | None = None,
    *,
    whole: bool = False,
    split: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Prediction]:
    """A dictionary per text, or per stretch of a recording, with each task's class and `scores`.

    `run` may also name a Hugging Face text classifier. An input is a file, an export (or its one `split`), a
    folder of files, `-` for standard input, or else the text itself. One that fails gives `input` and
    `error`, and the rest go on. `transcriber` is a Whisper checkpoint to use in place of the recipe's. With
    `whole`, a recording gets one answer, as a clip in an export always does. `columns` names a table's
    column for `text` or `id`.
    """
    check_role_names(columns or (), ("text", "id"))
    model = _load(run)
    for are_texts, group in groupby(one_or_many(inputs), _is_text):
        if are_texts and model.inputs == ("text",):
            yield from _predict_records(model, ({"text": str(text)} for text in group))
            continue
        for given in group:
            for path in _files(Path(given), model) if given else [Path(os.devnull)]:
                try:
                    if _is_export(path):
                        yield from _predict_export(model, path, split)
                    else:
                        yield from _predict_file(model, path, whole, transcriber, columns or {})
                except (CurateError, OSError) as error:
                    yield {"input": str(path), "error": str(error)}


@streamed
def predict_texts(run: Run | str | Path, texts: Iterable[str]) -> Iterator[Prediction]:
    """Classifies strangers' texts. Unlike `predict`, it never takes one for the name of a file."""
    return _predict_records(_load(run), ({"text": text} for text in one_or_many(texts)))


def _load(given: Run | str | Path) -> Predictor:
    if not isinstance(given, Run) and names_classifier(given):
        return ReadyMade(given)
    run = load_run(given)
    _ = run.model  # a run that does not load is one error, not one for each input
    return run


def _is_known_file(path: Path) -> bool:
    return is_media_name(path) or path.suffix.lower() in (".txt", *TABLE_SUFFIXES)


def _is_text(given: str | Path) -> bool:
    """A mistyped file name must fail, not be classified. `os.path` copes with text too long for a name."""
    if isinstance(given, Path) or given == "-" or os.path.exists(given):  # noqa: PTH110
        return False
    path = Path(given)
    in_a_folder = path.parent != Path() and os.path.isdir(path.parent)  # noqa: PTH112
    return not (_is_known_file(path) and (in_a_folder or len(given.split()) == 1))


def _is_export(path: Path) -> bool:
    return os.path.isdir(path) and is_export(path)  # noqa: PTH112


def _predict_export(model: Predictor, path: Path, split: str | None) -> Iterator[Prediction]:
    dataset = read_dataset(path)
    rows = Data(dataset.rows, dataset.recipe).rows_to_score(split) if split else dataset.rows
    check_inputs(rows, model.inputs, "The model")
    shown = [name for name in ("id", PUBLISHED_ID, "split", "text") if rows[name].notna().any()]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = rows[start : start + _ROWS_AT_ONCE].reset_index(drop=True)
        records = chunk[shown].astype(object).where(chunk[shown].notna(), None).to_dict("records")
        for record, answer in zip(records, model.predict(chunk), strict=True):
            yield {"input": str(path)} | record | answer


def _files(path: Path, run: Predictor) -> list[Path]:
    if not os.path.isdir(path) or _is_export(path):  # noqa: PTH112
        return [path]
    is_wanted = _is_known_file if run.inputs == ("text",) else is_media_name
    return sorted(file for file in path.rglob("[!.]*") if file.is_file() and is_wanted(file)) or [path]


def _predict_file(
    run: Predictor, path: Path, whole: bool, transcriber: str | None, columns: Mapping[str, str]
) -> Iterator[Prediction]:
    name, reads_text = str(path), run.inputs == ("text",)
    if name == "-":
        lines = (line.decode(errors="replace") for line in sys.stdin.buffer)
        yield from _predict_records(run, _lines(name, lines))
    elif os.path.isdir(path):  # noqa: PTH112
        raise CurateError(f"{path} holds no text, table, audio or video file.")
    elif not os.path.isfile(path):  # noqa: PTH113
        advice = "" if reads_text else f" This run reads {' and '.join(run.inputs)}, not text alone."
        raise CurateError(f"There is no file {name[:200]}.{advice}")
    elif path.suffix.lower() in (*TABLE_SUFFIXES, ".json"):
        yield from _predict_records(run, _table_records(run, path, columns))
    elif path.suffix.lower() == ".txt":
        yield from _predict_records(run, _lines(name, read_text(path).split("\n")))
    elif isinstance(run, Run):
        yield from _predict_media(run, path, whole or is_exported_clip(path), transcriber)
    else:
        raise CurateError(f"{run.name} reads text. Give it a .txt file, a table or an export, not {name}.")


def _table_records(run: Predictor, path: Path, columns: Mapping[str, str]) -> Iterator[Prediction]:
    """Texts and ids have the headings that they had in the run's training table, or the usual ones."""
    recipe = run.manifest.recipe if isinstance(run, Run) else None
    roles = [
        usual_role("text", columns, declared=declared_headings(recipe, "text")),
        usual_role("id", columns, declared=["id", *declared_headings(recipe, "id"), PUBLISHED_ID]),
    ]
    frame = table_frame(read_table(path, roles, ["text"]), ("id", "text"))
    for line, cells in zip(frame.index.tolist(), frame.to_dict("records"), strict=True):
        yield {"input": str(path), "line": line} | cells


def _lines(name: str, lines: Iterable[str]) -> Iterator[Prediction]:
    for number, line in enumerate(lines, 1):
        if text := line.strip():
            yield {"input": name, "line": number, "text": text}


def _predict_records(run: Predictor, records: Iterator[Prediction]) -> Iterator[Prediction]:
    if run.inputs != ("text",):
        raise CurateError(f"This run reads {' and '.join(run.inputs)}. Give it an audio or video file.")
    while chunk := list(islice(records, _ROWS_AT_ONCE)):
        # Bytes that a command line could not decode would otherwise stop every other text.
        texts = [record["text"].encode(errors="replace").decode() for record in chunk]
        rows = pd.DataFrame({"id": map(str, range(len(chunk))), "text": texts})
        for record, answer in zip(chunk, run.predict(rows), strict=True):
            yield record | answer


def _predict_media(run: Run, path: Path, whole: bool, transcriber: str | None) -> Iterator[Prediction]:
    from toxcurate.models.speech.long_media import media_rows, with_transcriber

    recipe = with_transcriber(run.manifest.recipe, transcriber)
    with TemporaryDirectory() as scratch:
        for rows in media_rows(path, run.inputs, recipe, Path(scratch), whole=whole):
            shown = rows[[name for name in ("start", "end", "text") if name in rows]].to_dict("records")
            for stretch, answer in zip(shown, run.predict(rows), strict=True):
                yield {"input": str(path)} | stretch | answer
