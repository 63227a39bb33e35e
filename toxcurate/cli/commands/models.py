"""One model at a time: `curate train`, `models`, `evaluate` and `predict`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import toxcurate as tc
from toxcurate.cli.options import ColumnOption, Commands, read_columns, wants_json
from toxcurate.cli.printing import print_lines, print_notes, print_rows
from toxcurate.errors import CurateError
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.models.evaluation import TaskResult

app = Commands()
_SHOWN = ("accuracy", "weighted_f1", "macro_f1")

MapOption = Annotated[
    list[str] | None,
    Option(
        "--map", metavar="THEIRS=OURS", help="Pair a model's class or task with the dataset's. Repeatable."
    ),
]
SplitOption = Annotated[str, Option(metavar="NAME", help="The split to score.")]
TrustOption = Annotated[
    list[str] | None,
    Option("--trust", metavar="MODULE:CLASS", help="Let a run or grid import this model. Repeatable."),
]
DatasetArgument = Annotated[Path | None, Argument(help="Default: the one it was trained on.")]


def read_settings(assignments: list[str] | None, trusted: list[str] | None) -> dict[str, Any]:
    """Reads --set, and trusts the models that the command names: there, or with --trust."""
    from toxcurate.models.settings import parse_assignments

    tc.trust_models(*(trusted or ()), *(text.partition("=")[2].strip() for text in assignments or ()))
    return parse_assignments(assignments or ())


def read_pair(option: str, form: str, text: str) -> tuple[str, str]:
    left, _, right = (part.strip() for part in text.partition("="))
    if not (left and right):
        raise CurateError(f"Cannot read {option} {text!r}. Write it as {form}.")
    return left, right


def read_mapping(pairs: list[str] | None) -> dict[str, list[str]]:
    mapping: dict[str, list[str]] = {}
    for theirs, ours in (read_pair("--map", "THEIRS=OURS", text) for text in pairs or ()):
        mapping.setdefault(theirs, []).append(ours)
    return mapping


@app.command()
def train(
    model: Annotated[str, Argument(help="A name from `curate models`, or your own module:Class.")],
    dataset: Annotated[Path, Argument(help="A folder that `curate export` wrote.")],
    out: Annotated[Path, Option(metavar="RUN", help="The folder to train into.")],
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a preset. Repeatable.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Short for --set epochs=N.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Short for --set seed=N.")] = None,
    runs: Annotated[int | None, Option(metavar="N", help="Repeat over N seeds and splits.")] = None,
    keep_splits: Annotated[bool, Option("--keep-splits", help="With --runs, vary only the seed.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run that is in RUN.")] = False,
    trust: TrustOption = None,
) -> None:
    """Train a model, and show its scores on the validation split.

    The same command again resumes an interrupted run.

    Example: curate train mbert dataset --out runs/mbert --set epochs=3
    """
    from toxcurate.models.base import is_main_process

    short = {name: value for name, value in (("epochs", epochs), ("seed", seed)) if value is not None}
    settings = read_settings(assignments, trust) | short
    if runs is None:
        trained = [tc.train(model, dataset, out, settings, overwrite=overwrite)]
    else:
        trained = tc.train_repeatedly(
            model, dataset, out, runs, settings, keep_splits=keep_splits, overwrite=overwrite
        )
    if not is_main_process():
        return
    _note_untrained(out, (task.name for task in trained[0].tasks if trained[0].is_untrained(task.name)))
    if not wants_json() and not any(run.manifest.validation for run in trained):
        print_lines(f"Trained {out}. It has no validation scores: score it with `curate evaluate`.")
        return
    print_rows(
        {"run": str(run.folder), "task": task.name, "split": "validation"}
        | run.manifest.validation.get(task.name, {})
        for run in trained
        for task in run.tasks
        if wants_json() or task.name in run.manifest.validation
    )
    if leaks := max(run.manifest.validation_leaks for run in trained):
        left_out = counted(leaks, "validation row matches", "validation rows match")
        print_notes(f"{left_out} the training split, and counted in no choice or score.")


@app.command()
def models(
    model: Annotated[str | None, Argument(help="Show this model's settings and presets.")] = None,
) -> None:
    """List the models, or one model's settings.

    Example: curate models mbert
    """
    if model is None:
        print_rows(tc.list_models())
    else:
        presets = tc.presets(model).items()
        print_rows(({"setting": name, "preset": value} for name, value in presets), exact=True)


@app.command()
def evaluate(
    run: Annotated[
        Path, Argument(help="A run, a table of `id` and predictions, or a Hugging Face classifier's name.")
    ],
    dataset: DatasetArgument = None,
    split: SplitOption = "test",
    pairs: MapOption = None,
    columns: ColumnOption = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A kept column, corpus, language, channel, code-mixing, agreement or all."
        ),
    ] = None,
    errors: Annotated[
        Path | None, Option(metavar="FILE", help="Write each row's label, answer and votes, errors first.")
    ] = None,
    suspects: Annotated[
        Path | None, Option(metavar="FILE", help="Write the labels that are most likely to be wrong.")
    ] = None,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Draw confusion matrices, ROC curves and embeddings there.")
    ] = None,
    trust: TrustOption = None,
) -> None:
    """Score a model or its predictions on the test split, beside the baselines.

    Example: curate evaluate runs/mbert dataset --plots figures
    """
    tc.trust_models(*trust or ())
    outputs: dict[str, Any] = {"plots": plots, "errors": errors, "suspects": suspects}
    results = tc.evaluate(
        run,
        dataset,
        split,
        mapping=read_mapping(pairs),
        columns=read_columns(columns),
        by=by or (),
        **outputs,
    )
    _note_untrained(run, (result.task for result in results if result.untrained))
    if not all(result.leaks_checked for result in results):
        print_notes(
            f"Leaks could not be checked: {run} does not say which rows it learnt from, so the scores may be "
            "too high. A run does once it is trained again with --overwrite."
        )
    if wants_json():
        print_rows(results)
        return
    print_rows((line for result in results for line in _score_lines(result)), ["task", "score of", *_SHOWN])
    for result in results:
        print(f"\n{result.task}, {counted(result.rows, f'{result.split} row')}")
        print_rows({"class": name} | figures for name, figures in result.classes.items())
        print_lines(
            f"Macro precision {result.macro_precision:.4f}, macro recall {result.macro_recall:.4f}, "
            f"weighted accuracy {result.weighted_accuracy:.4f}."
        )
        for name, parts in result.slices.items():
            print()
            print_rows(({name: value} | scores for value, scores in parts.items()), [name, "rows", *_SHOWN])


def _note_untrained(run: Path, tasks: Iterable[str]) -> None:
    if names := ", ".join(tasks):
        print_notes(
            f"{run} is untrained for {names}, so its scores are those of a random head. "
            "Train it for at least one epoch, on labelled rows."
        )


def _score_lines(result: "TaskResult") -> Iterator[dict[str, Any]]:
    own = {name: getattr(result, name) for name in _SHOWN}
    lines: dict[str, Any] = {"model" if result.runs == 1 else f"mean of {result.runs} runs": own}
    intervals = (result.intervals or {}).items()
    lines["95% interval"] = {name: f"{low:.3f}-{high:.3f}" for name, (low, high) in intervals}
    lines["standard deviation"] = result.deviations
    if result.leaking_rows:
        leaking = counted(result.leaking_rows, "leaking row")
        lines[f"without {leaking}"] = result.without_leaks or dict.fromkeys(own)
    lines |= {f"{side} the language rule": scores for side, scores in (result.language_rule or {}).items()}
    lines |= {f"{name} baseline": scores for name, scores in result.floors.items()}
    return ({"task": result.task, "score of": name} | scores for name, scores in lines.items() if scores)


@app.command()
def predict(
    run: Annotated[Path, Argument(help="A run, or a Hugging Face classifier's name.")],
    inputs: Annotated[
        list[str],
        Argument(metavar="INPUT...", help="A text; a .txt file, table or recording; an export; a folder; -."),
    ],
    as_text: Annotated[bool, Option("--text", help="No input is the name of a file.")] = False,
    transcriber: Annotated[
        str | None, Option(metavar="ID", help="A Whisper checkpoint. Default: the recipe's.")
    ] = None,
    whole: Annotated[bool, Option("--whole", help="One answer for each recording, uncut.")] = False,
    split: Annotated[str | None, Option(metavar="NAME", help="Only this split of an export.")] = None,
    columns: ColumnOption = None,
    trust: TrustOption = None,
) -> None:
    """Classify texts, an export's rows, or each stretch of a recording.

    Example: curate predict runs/mbert "what a lovely song" comments.csv
    """
    tc.trust_models(*trust or ())
    failures = []
    if as_text:
        answers = tc.predict_texts(run, inputs)
    else:
        answers = tc.predict(
            run, inputs, transcriber, whole=whole, split=split, columns=read_columns(columns)
        )

    def lines() -> Iterator[dict[str, Any]]:
        for found in answers:
            if "scores" not in found:
                failures.append(found)
                print_notes(*f"Error: {found['error']}".split("\n"))
            if wants_json() or "scores" in found:
                yield found if wants_json() else _readable(found)

    print_rows(lines())
    if failures:
        raise Exit(1)


def _readable(found: dict[str, Any]) -> dict[str, Any]:
    at = (
        f"{found['start']:.1f}-{found['end']:.1f} s"
        if "start" in found
        else found.get("line", found.get("id"))
    )
    answers = {task: _answer(found[task], scores) for task, scores in found["scores"].items()}
    return {"input": found.get("input"), "at": at} | answers | {"text": found.get("text")}


def _answer(name: str | list[str] | None, scores: dict[str, float]) -> str | None:
    if not isinstance(name, str):  # the task does not apply, or any number of its labels can hold
        return ", ".join(f"{label} ({scores[label]:.2f})" for label in name or ()) or None
    likeliest = max(scores, key=scores.__getitem__)
    if scores[name] < scores[likeliest]:
        return f"{name}, to fit the other tasks (alone: {likeliest} {scores[likeliest]:.2f})"
    return f"{name} ({scores[name]:.2f})"
