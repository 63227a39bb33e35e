"""`curate train`, `evaluate`, `predict` and `compare`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toxcurate.cli.common import JsonOption, print_rows, printable
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.models.evaluation import TaskResult

app = typer.Typer()

RunArgument = Annotated[Path, typer.Argument(help="A folder that `curate train` wrote.")]
SplitOption = Annotated[str, typer.Option(metavar="NAME", help="The split to score.")]
TrustOption = Annotated[
    list[str] | None,
    typer.Option("--trust", metavar="MODULE:CLASS", help="Let a run or grid import this model. Repeatable."),
]


def trust_named(trusted: list[str] | None, assignments: list[str] | None = None) -> None:
    """Trusts the models that the command names, with --trust or as a value of --set."""
    from toxcurate.models.base import trust_models

    trust_models(*(trusted or ()), *(text.partition("=")[2].strip() for text in assignments or ()))


@app.command()
def train(
    model: Annotated[str, typer.Argument(help="A name from `curate models`, or your own module:Class.")],
    dataset: Annotated[Path, typer.Argument(help="A folder that `curate export` wrote.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The folder to train into.")],
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a preset. Repeatable.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Short for --set epochs=N.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Short for --set seed=N.")] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help="Repeat over N seeds and splits.")] = None,
    keep_splits: Annotated[
        bool, typer.Option("--keep-splits", help="With --runs, vary only the seed.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the run that is in RUN.")] = False,
    trust: TrustOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model, and show its scores on the validation split.

    The same command again resumes an interrupted run.

    Example: curate train mbert dataset --out runs/mbert --set epochs=3
    """
    from toxcurate.models import training
    from toxcurate.models.base import is_main_process
    from toxcurate.models.settings import parse_assignments

    trust_named(trust, assignments)
    short = {name: value for name, value in (("epochs", epochs), ("seed", seed)) if value is not None}
    settings = parse_assignments(assignments or ()) | short
    if runs is None:
        trained = [training.train(model, dataset, out, settings, overwrite=overwrite)]
    else:
        trained = training.train_repeatedly(
            model, dataset, out, runs, settings, keep_splits=keep_splits, overwrite=overwrite
        )
    if not is_main_process():
        return
    if not as_json and not any(run.manifest.validation for run in trained):
        print(printable(f"Trained {out}. It has no validation scores: score it with `curate evaluate`."))
        return
    lines = (
        {"run": str(run.folder), "task": task.name, "split": "validation"}
        | run.manifest.validation.get(task.name, {})
        for run in trained
        for task in run.tasks
    )
    print_rows(lines, as_json)
    if leaks := max(run.manifest.validation_leaks for run in trained):
        left_out = counted(leaks, "validation row matches", "validation rows match")
        print(f"{left_out} the training split, and counted in no choice or score.", file=sys.stderr)


@app.command()
def models(
    model: Annotated[str | None, typer.Argument(help="Show this model's settings and presets.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the models, or one model's settings.

    Example: curate models mbert
    """
    from toxcurate.models.base import list_models, presets

    if model is None:
        print_rows(list_models(), as_json)
    else:
        print_rows(({"setting": name, "preset": value} for name, value in presets(model).items()), as_json)


@app.command()
def evaluate(
    run: RunArgument,
    dataset: Annotated[Path | None, typer.Argument(help="Default: the one it was trained on.")] = None,
    split: SplitOption = "test",
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw confusion matrices and ROC curves there.")
    ] = None,
    trust: TrustOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run on the test split, beside the baselines.

    Example: curate evaluate runs/mbert dataset --plots figures
    """
    from toxcurate.models import evaluation

    trust_named(trust)
    results = evaluation.evaluate(run, dataset, split, plots=plots)
    if as_json:
        print_rows(map(asdict, results), as_json)
        return
    print_rows((line for result in results for line in _score_lines(result)), as_json)
    for result in results:
        print(f"\n{result.task}, {counted(result.rows, f'{result.split} row')}")
        print_rows(({"class": name} | figures for name, figures in result.classes.items()), as_json)


def _score_lines(result: "TaskResult") -> Iterator[dict[str, Any]]:
    own = {"accuracy": result.accuracy, "weighted_f1": result.weighted_f1, "macro_f1": result.macro_f1}
    lines: dict[str, Any] = {"model" if result.runs == 1 else f"mean of {result.runs} runs": own}
    if result.intervals:
        lines["95% interval"] = {
            name: f"{low:.3f}-{high:.3f}" for name, (low, high) in result.intervals.items()
        }
    lines["standard deviation"] = result.deviations
    if result.leaking_rows:
        lines[f"without {counted(result.leaking_rows, 'leaking row')}"] = (
            result.without_leaks or dict.fromkeys(own)
        )
    lines |= {f"{side} the language rule": scores for side, scores in (result.language_rule or {}).items()}
    lines |= {f"{name} baseline": scores for name, scores in result.floors.items()}
    return ({"task": result.task, "score of": name} | scores for name, scores in lines.items() if scores)


@app.command()
def predict(
    run: RunArgument,
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="A text; a .txt, .csv, .tsv, audio or video file; a folder; -."
        ),
    ],
    as_text: Annotated[bool, typer.Option("--text", help="No input is the name of a file.")] = False,
    transcriber: Annotated[
        str | None, typer.Option(metavar="ID", help="A Whisper checkpoint. Default: the recipe's.")
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="One answer for each recording, uncut.")] = False,
    trust: TrustOption = None,
    as_json: JsonOption = False,
) -> None:
    """Classify texts, or each stretch of a recording.

    Example: curate predict runs/mbert "what a lovely song" comments.csv
    """
    from toxcurate.models import prediction

    trust_named(trust)
    failures = []

    def lines() -> Iterator[dict[str, Any]]:
        predictions = (
            prediction.predict_texts(run, inputs)
            if as_text
            else prediction.predict(run, inputs, transcriber, whole=whole)
        )
        for found in predictions:
            if "scores" not in found:
                failures.append(found)
                print(printable(f"Error: {found['error']}"), file=sys.stderr)
            if as_json or "scores" in found:
                yield found if as_json else _readable(found)

    print_rows(lines(), as_json)
    if failures:
        raise typer.Exit(1)


def _readable(found: dict[str, Any]) -> dict[str, Any]:
    at = f"{found['start']:.1f}-{found['end']:.1f} s" if "start" in found else found.get("line")
    answers = {task: _answer(found[task], scores) for task, scores in found["scores"].items()}
    return {"input": found.get("input"), "at": at} | answers | {"text": found.get("text")}


def _answer(name: str, scores: dict[str, float]) -> str:
    likeliest = max(scores, key=scores.__getitem__)
    if scores[name] < scores[likeliest]:
        return f"{name}, to fit the other tasks (alone: {likeliest} {scores[likeliest]:.2f})"
    return f"{name} ({scores[name]:.2f})"


@app.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs, or folders of repeated runs.")],
    dataset: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: each run's own.")] = None,
    split: SplitOption = "test",
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="macro_f1, weighted_f1 or accuracy.")
    ] = "macro_f1",
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX in place of Markdown.")] = False,
    trust: TrustOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put runs in one table, with the baselines and a test of each against the best.

    Example: curate compare runs/mbert runs/ensemble --metric weighted_f1 --latex
    """
    from toxcurate.models import comparing

    trust_named(trust)
    table = comparing.compare(runs, dataset, split, metric)
    if as_json:
        print_rows(table.rows, as_json)
    else:
        print(table.latex() if latex else table.markdown())
