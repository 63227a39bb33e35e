"""The text models' scores on the published splits of DravidianCodeMix 2022, through the real commands.

python benchmarks/text_models.py [--data DIR] [--sets NAME...] [--encoders] [--work DIR] [--split validation]

`--encoders` adds `mbert` and the `ensemble` of it with `stack`, which take an hour or more on a CPU. With
`--work`, the runs are kept there and an interrupted benchmark resumes.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import new_parser


@dataclass(frozen=True)
class TestSet:
    recipe: str
    files: tuple[str, ...]
    metric: str
    paper: float
    encoder_settings: tuple[str, ...] = ("epochs=3", "learning_rate=4e-5", "metric=mean_f1")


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


def curate(*arguments: object) -> list[dict]:
    command = [sys.executable, "-m", "toxcurate", *map(str, arguments), "--json"]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def export(test_set: TestSet, data: Path, work: Path) -> Path:
    workspace, dataset = work / "workspace", work / "dataset"
    if not workspace.exists():
        curate("init", workspace, "--recipe", test_set.recipe)
    if not dataset.exists():
        curate("-w", workspace, "import", test_set.recipe, *(data / name for name in test_set.files))
        curate("-w", workspace, "export", dataset, "--keep-splits")
    return dataset


def train(test_set: TestSet, dataset: Path, work: Path, encoders: bool) -> dict[str, Path]:
    """The runs' folders, by model."""
    metric = f"--set=metric={test_set.metric}"
    if not encoders:
        curate("train", "stack", dataset, "--out", work / "stack", metric)
        return {"stack": work / "stack"}
    own = [f"--set=member.mbert.{setting}" for setting in test_set.encoder_settings]
    curate("train", "ensemble", dataset, "--out", work / "ensemble", metric, *own)
    return {name: work / "ensemble" / "members" / name for name in ("stack", "mbert")} | {
        "ensemble": work / "ensemble"
    }


def print_scores(name: str, runs: dict[str, Path], dataset: Path, split: str) -> None:
    test_set = SETS[name]

    def cell(scores: dict | None) -> str:
        return f"{scores[test_set.metric]:.3f}" if scores else "-"

    for model, run in runs.items():
        (result,) = curate("evaluate", run, dataset, "--split", split)
        low, high = result["intervals"][test_set.metric]
        rule, floors = result["language_rule"] or {}, result["floors"]
        cells = [
            *(name, test_set.metric, test_set.paper, cell(floors["majority"]), cell(floors["ngram"]), model),
            f"{cell(result)} ({low:.3f} to {high:.3f})",
            f"{cell(result['without_leaks'])} ({result['leaking_rows']} of {result['rows']} leak)",
            *(cell(rule.get("with")), cell(rule.get("without"))),
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--encoders", action="store_true")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    headings = ["Set", "Metric", "Paper", "Majority", "ngram", "Model", "Score (95%)", "Without leaks"]
    headings += ["With rule", "Without rule"]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            work = (options.work or Path(scratch)) / name
            dataset = export(SETS[name], options.data, work)
            print_scores(name, train(SETS[name], dataset, work, options.encoders), dataset, options.split)


if __name__ == "__main__":
    main()
