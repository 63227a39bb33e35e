"""A run's answers, and which of the rows it has seen in training."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toxcurate.datasets.audit.links import LinkRules
from toxcurate.models.answers.base import Answers, Verdicts
from toxcurate.models.answers.class_map import ClassMap
from toxcurate.models.base import Probabilities
from toxcurate.models.data import Data, check_inputs
from toxcurate.models.fingerprints import recognised
from toxcurate.models.runs import SEEN_SPLITS, Run
from toxcurate.models.scoring.decisions import decide


def run_answers(run: Run, mapping: ClassMap, split: str) -> Answers:
    manifest, model = run.manifest, str(run.folder)
    data = _with_splits_of(run, mapping.data) if manifest.own_splits else mapping.data
    rows = data.rows_to_score(split)
    # Before the model is loaded, so that tasks which do not fit are refused at once.
    nothing = {task.name: np.zeros((0, len(task.classes))) for task in run.tasks}
    mapping.translate(_verdicts(run, nothing), model)
    check_inputs(rows, manifest.inputs, manifest.model)
    raw = run.raw_proba(rows, keep=True)
    run.unload()  # repeated runs are scored in turn, and would fill the memory
    rule_choices = (True, False) if manifest.rule_task else (False,)
    verdicts = {used: _verdicts(run, run.adjust(rows, raw, rule=used)) for used in rule_choices}
    found = {used: mapping.translate(each, model) for used, each in verdicts.items()}
    own_tasks = mapping.pair_tasks(verdicts[False], model)
    return Answers(
        manifest.model,
        data,
        split,
        rows,
        *found[manifest.rule_used],
        seen=_seen(run, data, rows, split),
        leaks_checked=run.has_fingerprints or run.is_own_dataset(data),
        untrained=[name for name, own in own_tasks.items() if run.is_untrained(own)],
        language_rule={
            name: {"with": found[True][0][name], "without": found[False][0][name]}
            for name, own in own_tasks.items()
            if own == manifest.rule_task
        },
        run=run,
    )


def _verdicts(run: Run, probs: Probabilities) -> dict[str, Verdicts]:
    numbers = decide(probs, run.tasks, run.manifest.recipe)
    return {
        task.name: Verdicts(
            pd.Series(task.class_names).take(numbers[task.name]),
            pd.DataFrame(probs[task.name], columns=task.class_names),
        )
        for task in run.tasks
    }


def _seen(run: Run, data: Data, rows: pd.DataFrame, split: str) -> NDArray[np.bool_]:
    """The run may have been trained on another dataset that has some of the same material."""
    learnt = SEEN_SPLITS if run.manifest.refitted or split not in SEEN_SPLITS else ("train",)
    trained_on = {item for name in learnt for item in run.splits.get(name, ())}
    seen = np.array([item in trained_on for item in rows["id"].tolist()])
    if stored := run.read_fingerprints():
        known = np.concatenate([stored[name] for name in learnt])
        seen |= recognised(rows, known, LinkRules.of(data.recipe), run.manifest.inputs)
    return seen


def _with_splits_of(run: Run, data: Data) -> Data:
    """The splits that the run made. Another dataset, which lacks some of its rows, keeps its own."""
    splits = {item: name for name, items in run.splits.items() for item in items}
    if splits.keys() - set(data.rows["id"]):
        return data
    return replace(data, rows=data.rows.assign(split=data.rows["id"].map(splits)).dropna(subset="split"))
