"""The text models' scores on the published splits of DravidianCodeMix 2022, through the real commands.

python benchmarks/text_models.py [--sets NAME...] [--models NAME...] [--work DIR] [--split validation]

ngram:    the baseline alone. It runs only if named.
stack:    as it comes.
labse:    `stack` with LaBSE as its frozen encoder. Cross-validation picks it for Kannada and Tamil.
mpnet:    the same with an English encoder, which it picks for English. It runs only if named.
ensemble: `mbert`, and its ensemble with `stack`. They take an hour or more on a CPU, and run only if named.

With `--work`, the runs are kept there and an interrupted benchmark resumes.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import curate_json, new_parser, print_table

MBERT = ("epochs=3", "learning_rate=4e-5", "metric=mean_f1")
MODELS = {
    "ngram": ("ngram",),
    "stack": ("stack",),
    "labse": ("stack", "--set=encoder=sentence-transformers/LaBSE"),
    "mpnet": ("stack", "--set=encoder=sentence-transformers/all-mpnet-base-v2"),
    "ensemble": ("ensemble", *(f"--set=member.mbert.{setting}" for setting in MBERT)),
}


@dataclass(frozen=True)
class TestSet:
    recipe: str
    files: tuple[str, ...]
    metric: str
    paper: float


def sentiment(language: str, paper: float) -> TestSet:
    splits = ("train", "dev", "test_with_labels")
    files = tuple(f"dravidian_sentiment/{language}_sentiment_{split}.tsv" for split in splits)
    return TestSet("dravidian-sentiment", files, "weighted_f1", paper)


def homophobia(language: str, in_test_name: str, paper: float) -> TestSet:
    names = (f"{language}_3_train", f"{language}_3_dev", f"Homo_{in_test_name}_test_with_labels")
    files = tuple(f"dravidian_homophobia/{name}.tsv" for name in names)
    return TestSet("dravidian-homophobia", files, "macro_f1", paper)


SETS = {
    "kannada": sentiment("kannada", 0.66),
    "malayalam": sentiment("malayalam", 0.72),
    "english": homophobia("eng", "eng", 0.337),
    "tamil-english": homophobia("eng-tam", "tam-eng", 0.333),
    "tamil": homophobia("tam", "tam", 0.289),
}


def export(test_set: TestSet, data: Path, work: Path) -> Path:
    workspace, dataset = work / "workspace", work / "dataset"
    if not workspace.exists():
        curate_json("init", workspace, "--recipe", test_set.recipe)
    if not dataset.exists():
        curate_json("-w", workspace, "import", test_set.recipe, *(data / name for name in test_set.files))
        curate_json("-w", workspace, "export", dataset, "--keep-splits")
    return dataset


def train(test_set: TestSet, dataset: Path, work: Path, name: str) -> dict[str, Path]:
    """The runs to score, by name."""
    model, *settings = MODELS[name]
    curate_json("train", model, dataset, "--out", work / name, f"--set=metric={test_set.metric}", *settings)
    members = {"mbert": work / name / "members" / "mbert"} if model == "ensemble" else {}
    return members | {name: work / name}


def scores(test_set: TestSet, run: Path, dataset: Path, split: str) -> dict:
    def cell(found: dict | None) -> str:
        return f"{found[test_set.metric]:.3f}" if found else "-"

    (result,) = curate_json("evaluate", run, dataset, "--split", split)
    low, high = result["intervals"][test_set.metric]
    rule, floors = result["language_rule"] or {}, result["floors"]
    return {
        "Metric": test_set.metric,
        "Score (95%)": f"{cell(result)} ({low:.3f} to {high:.3f})",
        "Without leaks": cell(result["without_leaks"]),
        "Leaking rows": f"{result['leaking_rows']} of {result['rows']}",
        "With rule": cell(rule.get("with")),
        "Without rule": cell(rule.get("without")),
        "Paper": test_set.paper,
        "Majority": cell(floors["majority"]),
        "ngram": cell(floors["ngram"]),
    }


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["stack", "labse"])
    parser.add_argument("--work", type=Path)
    parser.add_argument("--split", default="test")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            test_set, work = SETS[name], (options.work or Path(scratch)) / name
            dataset = export(test_set, options.data, work)
            for wanted in options.models:
                for model, run in train(test_set, dataset, work, wanted).items():
                    rows.append({"Set": name, "Model": model} | scores(test_set, run, dataset, options.split))
    print_table(rows)


if __name__ == "__main__":
    main()
