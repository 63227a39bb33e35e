"""The published datasets' row counts and leaks, the same data split afresh, and the near-duplicate search.

python benchmarks/splits.py [--data DIR] [--texts N]

The peers are scikit-learn's grouped splitter, datasketch's MinHash LSH (where it is installed), and RapidFuzz
over all pairs, which is also the truth that recall is measured against. Times are CPU seconds.
"""

import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from harness import new_parser
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from sklearn.model_selection import StratifiedGroupKFold

from toxcurate import text_encoding
from toxcurate.datasets.audit import audit_frame
from toxcurate.datasets.audit.near_duplicates import NearIndex
from toxcurate.datasets.audit_inputs import audit_files
from toxcurate.datasets.importing import import_files
from toxcurate.datasets.rows import labelled_rows
from toxcurate.datasets.splitting import repeated_splits
from toxcurate.datasets.splitting.shortfalls import target_shares
from toxcurate.schemas.records import SPLITS
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace

FOLDERS = {
    "mmob": "mmob",
    "detoxy": "detoxy_b",
    "dravidian-sentiment": "dravidian_sentiment",
    "dravidian-homophobia": "dravidian_homophobia",
}
LEAKS = {
    "MMOB test": ("mmob/train_list_multimodal.txt", "mmob/test_list_multimodal.txt"),
    "DeToxy-B test": ("detoxy_b/train.csv", "detoxy_b/test.csv"),
    **{
        f"{language.title()} sentiment test": tuple(
            f"dravidian_sentiment/{language}_sentiment_{split}.tsv" for split in ("train", "test_with_labels")
        )
        for language in ("kannada", "malayalam")
    },
    "Tamil homophobia dev": tuple(f"dravidian_homophobia/tam_3_{split}.tsv" for split in ("train", "dev")),
}
RUNS = 10
SIMILARITY = 0.9


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).to_string(index=False, float_format='{:.2f}'.format)}", flush=True)


def published_leaks(data):
    for name, (train, test) in LEAKS.items():
        split = audit_files({"train": [data / train], "test": [data / test]}).splits[0]
        task = next(iter(split.tasks.values()))
        yield {
            "split": name,
            "rows": split.rows,
            "exact": split.exact_duplicates,
            "near": split.near_duplicates,
            "shared groups": split.shared_groups,
            "majority %": 100 * task.majority_accuracy,
            "lookup %": 100 * task.lookup_accuracy,
        }


def quality(name, frames, recipe, seconds):
    """The worst of the runs. Misses are in percentage points."""
    size_misses, class_misses, leaking = [], [], []
    for frame in frames:
        audit = audit_frame(frame, recipe)
        leaking.append(sum(s.exact_duplicates + s.near_duplicates + s.shared_groups for s in audit.splits))
        frame = frame[frame["split"].isin(SPLITS)]
        sizes = frame["split"].value_counts(normalize=True) - pd.Series(target_shares(recipe.split))
        size_misses.append(sizes.abs().max())
        for task in recipe.task_names:
            shares = pd.crosstab(frame["split"], frame[task], normalize="index")
            class_misses.append((shares - frame[task].value_counts(normalize=True)).abs().max(axis=None))
    return {
        "split": name,
        "rows": len(frames[0]),
        "leaks": max(leaking),
        "size miss": 100 * max(size_misses),
        "class miss": 100 * max(class_misses),
        "seconds a run": seconds / len(frames),
    }


def by_scikit_learn(frame, recipe, seed):
    """Twenty stratified, grouped folds, dealt out in the recipe's ratio."""
    groups = pd.factorize(frame["recording"].fillna(frame["id"]))[0]
    names = np.repeat(SPLITS, [round(20 * share) for share in target_shares(recipe.split).values()])
    splits = np.empty(len(frame), dtype=object)
    folds = StratifiedGroupKFold(20, shuffle=True, random_state=seed)
    for name, (_, rows) in zip(names, folds.split(frame, frame[recipe.task_names[0]], groups), strict=True):
        splits[rows] = name
    return frame.assign(split=splits)


def resplit(name, workspace):
    started = time.process_time()
    frames = [splitting.frame for splitting in repeated_splits(workspace, RUNS)]
    yield quality(f"{name}, {RUNS} seeds", frames, workspace.recipe, time.process_time() - started)
    runs = RUNS if len(frames[0]) < 5000 else 1  # the peer is slow when there are many groups
    started = time.process_time()
    frames = [by_scikit_learn(frames[0], workspace.recipe, seed) for seed in range(runs)]
    yield quality(f"  scikit-learn, {runs} seeds", frames, workspace.recipe, time.process_time() - started)


def all_pairs(texts):
    pairs = set()
    for start in range(0, len(texts), 1000):
        scores = cdist(
            texts[start : start + 1000], texts[start:], scorer=Indel.normalized_similarity, score_cutoff=0.89
        )
        pairs |= {
            (start + i, start + j) for i, j in np.argwhere(scores >= SIMILARITY - 1e-6).tolist() if i < j
        }
    return pairs


def our_pairs(texts):
    batches = NearIndex(texts, SIMILARITY).pairs(np.arange(len(texts)), lambda left, right: left != right)
    return {
        tuple(sorted(pair))
        for left, right in batches
        for pair in zip(left.tolist(), right.tolist(), strict=True)
    }


def datasketch_pairs(texts):
    """With our trigrams and our bands, and every proposal measured as ours are."""
    from datasketch import MinHash, MinHashLSH

    trigrams = ([f" {text} "[i : i + 3].encode() for i in range(len(text))] for text in texts)
    index, pairs = MinHashLSH(num_perm=96, params=(32, 3)), set()
    for j, sketch in enumerate(MinHash.generator(trigrams, num_perm=96)):
        near = (
            i
            for i in index.query(sketch)
            if Indel.normalized_similarity(texts[i], texts[j]) >= SIMILARITY - 1e-6
        )
        pairs |= {(i, j) for i in near}
        index.insert(j, sketch)
    return pairs


def near_search(texts):
    searches = {"RapidFuzz, all pairs": all_pairs, "toxcurate": our_pairs}
    if find_spec("datasketch"):
        searches["datasketch"] = datasketch_pairs
    truth = None
    for name, search in searches.items():
        started = time.process_time()
        pairs = search(texts)
        seconds, truth = time.process_time() - started, pairs if truth is None else truth
        recall = 100 * len(pairs & truth) / max(len(truth), 1)
        yield {
            "search": name,
            "pairs": len(pairs),
            "recall %": recall,
            "false": len(pairs - truth),
            "seconds": seconds,
        }


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--texts", type=int, default=100_000, help="the most texts to search for near pairs")
    arguments = parser.parse_args()
    show("Rows that match train, in the published files", published_leaks(arguments.data))
    counts, splits, texts = [], [], set()
    with tempfile.TemporaryDirectory() as scratch:
        for recipe, folder in FOLDERS.items():
            with Workspace.create(Path(scratch, recipe), recipe) as workspace:
                outcomes = import_files(workspace, recipe, [arguments.data / folder])
                counts += [{"file": Path(o.subject).name, "rows": o.counts["rows"]} for o in outcomes]
                splits += resplit(recipe, workspace)
                texts.update(map(normalize, labelled_rows(workspace, masked=False).frame["text"]))
    show("Rows imported", counts)
    show("Split afresh: the worst run", splits)
    # We weigh a number as a word and the peers do not, so only texts without one can be compared.
    plain = sorted(text for text in texts if text and not any(map(str.isdigit, text)))[: arguments.texts]
    show(f"Near pairs among {len(plain):,} distinct texts", near_search(plain))


if __name__ == "__main__":
    with text_encoding("cp1252"):  # DeToxy-B is not UTF-8
        main()
