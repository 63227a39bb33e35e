"""`train`: the one way in which every model is trained."""

import json
import random
import sys
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from toxcurate.datasets.audit.links import LinkRules
from toxcurate.devices import explaining_lack_of_memory
from toxcurate.errors import CurateError
from toxcurate.files import PARTIAL_PREFIX, atomic_path, write_text
from toxcurate.models.base import (
    LEAKS,
    UNLABELLED,
    chosen_tasks,
    class_numbers,
    held_out_numbers,
    is_main_process,
    labelled_tasks,
    model_class,
    model_settings,
    texts_of,
    trust_models,
)
from toxcurate.models.data import (
    Data,
    check_inputs,
    mark_leaks,
    read_data,
    read_versions,
    rows_digest,
    split_afresh,
    training_rows,
)
from toxcurate.models.fingerprints import fingerprints
from toxcurate.models.run_formats import OLDEST_COMPARABLE_FORMAT, upgraded_settings
from toxcurate.models.runs import (
    EMPTYING,
    FINGERPRINTS,
    LOCK,
    MANIFEST,
    MAX_RUNS,
    REPEATS,
    RULE,
    SEEN_SPLITS,
    SPLITS,
    Run,
    RunManifest,
    drop_checkpoint,
    empty,
    load_run,
    read_manifest,
    repeat_folder,
    save_model,
)
from toxcurate.models.scoring.decisions import decide, tune_shifts
from toxcurate.models.scoring.metrics import Floats, confusion, headline, score
from toxcurate.models.settings import OPERATIONAL, Settings
from toxcurate.models.text.language_rule import LanguageRule
from toxcurate.models.trainer.scratch import SCRATCH, scratch_in
from toxcurate.progress import say


def train(
    model: str,
    dataset: Data | str | Path,
    out: str | Path,
    settings: Mapping[str, Any] | None = None,
    *,
    overwrite: bool = False,
    own_splits: bool = False,
) -> Run:
    """Trains `model` into the folder `out`, with `settings` in place of its presets. It reads no test row.

    `model` is a name that `curate models` lists, or your own `module:Class`.
    The same call again resumes an unfinished run, and returns a finished one as it is. `overwrite` replaces
    it, and keeps any files of yours beside it. With `own_splits`, `evaluate` uses the splits given here in
    place of the dataset's.
    """
    trust_models(model)
    chosen = model_settings(model, settings or {})
    data = read_data(dataset)
    chosen = _without_unlabelled_tasks(chosen, data)
    tasks = [task.name for task in chosen_tasks(chosen, data.recipe)]
    rows, validation = training_rows(data, chosen), data.split("validation")
    seen = pd.concat([rows, validation], ignore_index=True)
    manifest = RunManifest(
        model=model,
        settings=chosen.model_dump(mode="json"),
        dataset=str(data.folder) if data.folder else None,
        data_digest=rows_digest(seen, tasks),
        own_splits=own_splits,
        recipe=data.recipe,
    )
    run = Run(Path(out), manifest)
    _check_folder(run.folder, MANIFEST)
    _check_inputs_lie_outside(run.folder, [manifest.dataset, *manifest.settings.values()])
    with _locked(run.folder), scratch_in(run.folder), explaining_lack_of_memory(f"Training {model}"):
        found = read_manifest(run.folder) if (run.folder / MANIFEST).exists() else None
        earlier = found if found and not overwrite and _holds_work(run.folder, found) else None
        if earlier and (change := _difference(earlier, manifest)):
            raise CurateError(f"{out} holds a run with {change}. Choose another folder, or add --overwrite.")
        if earlier and earlier.finished:
            drop_checkpoint(run)
            return Run(run.folder, earlier)
        _seed(chosen.seed)
        run.model = model_class(model)(chosen, data.recipe)
        check_inputs(seen, run.model.inputs, model)
        if is_main_process():
            if run.model.runs_on:
                run.model.runs_on.announce(f"Training {model}")
            if found and not earlier:
                empty(Run(run.folder, found))
            run.write_manifest()
        validation = mark_leaks(rows, validation, data.recipe)
        manifest.history = run.model.fit(rows, validation, run.folder)
        manifest.inputs = run.model.inputs
        if is_main_process():
            _settle_decisions(run, rows, validation)
            manifest.refitted = len(validation) > 0 and run.model.refit(seen)
            parents = [load_run(folder) for folder in run.model.parent_runs]
            manifest.unlearnt = _unlearnt_tasks(run, rows, parents)
            _write_fingerprints(run, seen, parents)
            _finish(run, data)
    return run


def train_repeatedly(
    model: str,
    dataset: Data | str | Path,
    out: str | Path,
    runs: int,
    settings: Mapping[str, Any] | None = None,
    *,
    keep_splits: bool = False,
    overwrite: bool = False,
) -> list[Run]:
    """Trains `runs` times into `out`. Run k adds k to the seed, and splits the rows afresh with it.

    An export that holds several splittings gives run k its k-th.
    """
    if not 1 <= runs <= MAX_RUNS:
        raise CurateError(f"The number of runs must be from 1 to {MAX_RUNS}.")
    trust_models(model)
    first = model_settings(model, settings or {}).seed
    versions, seeds, folder = read_versions(dataset), range(first, first + runs), Path(out)
    _check_folder(folder, REPEATS)
    if not overwrite:
        _check_comparable([repeat_folder(folder, number) for number in range(runs)])
    afresh = len(versions) == 1 and not keep_splits
    if len(versions) == 1:
        versions = split_afresh(versions[0], seeds) if afresh else versions * runs
    if len(versions) < runs:
        raise CurateError(f"{dataset} holds {len(versions)} splittings. Ask for no more runs than that.")
    if is_main_process() and not (folder / REPEATS).exists():
        write_text(folder / REPEATS, json.dumps({"runs": runs}))
    trained = []
    with scratch_in(folder):
        for number, (seed, version) in enumerate(zip(seeds, versions, strict=False)):
            say(f"Run {number + 1} of {runs}")
            own, place = {**(settings or {}), "seed": seed}, repeat_folder(folder, number)
            trained.append(train(model, version, place, own, overwrite=overwrite, own_splits=afresh))
            trained[-1].unload()
    if is_main_process():
        write_text(folder / REPEATS, json.dumps({"runs": runs}))
    return trained


def _without_unlabelled_tasks(settings: Settings, data: Data) -> Settings:
    """Leaves out each task that no training row has a label for yet, unless the settings name tasks."""
    labelled = [task.name for task in labelled_tasks(data.split("train"), data.recipe.tasks)]
    if settings.tasks or len(labelled) in (0, len(data.recipe.tasks)):
        return settings
    left_out = ", ".join(name for name in data.recipe.task_names if name not in labelled)
    say(f"No training row has a label for {left_out}, so the run will answer only {', '.join(labelled)}.")
    return settings.model_copy(update={"tasks": tuple(labelled)})


def _check_comparable(repeats: list[Path]) -> None:
    """Refuses to add repeats to runs of models that have changed since, because scores are averaged."""
    earlier = [read_manifest(folder) for folder in repeats if (folder / MANIFEST).exists()]
    older = [manifest for manifest in earlier if manifest.format < OLDEST_COMPARABLE_FORMAT]
    if older and sum(manifest.finished for manifest in older) < len(repeats):
        raise CurateError(
            f"{repeats[0].parent} holds runs of toxcurate {older[0].version}, which new runs would not be "
            "comparable with. Choose another folder, or add --overwrite."
        )


def _check_folder(folder: Path, marker: str) -> None:
    if folder.exists() and not (folder / marker).is_file():
        names = [path.name for path in folder.iterdir()] if folder.is_dir() else [folder.name]
        if is_main_process() and any(name != LOCK and not name.startswith(PARTIAL_PREFIX) for name in names):
            raise CurateError(f"{folder} already holds something else. Choose a new or empty folder.")


def _check_inputs_lie_outside(folder: Path, values: Iterable[object]) -> None:
    """Starting afresh empties the folder, which must not take the dataset or the teacher with it."""
    for value in values:
        if isinstance(value, str) and Path(value).is_relative_to(folder.resolve()):
            raise CurateError(
                f"This run would be trained from {value}, in its own folder. Choose another --out."
            )


def _locked(folder: Path) -> AbstractContextManager[object]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / LOCK).acquire(blocking=False) if is_main_process() else nullcontext()
    except Timeout as error:
        raise CurateError(f"Another command is training into {folder}. Wait for it to end.") from error


def _holds_work(folder: Path, manifest: RunManifest) -> bool:
    """An attempt that failed at its start leaves nothing worth keeping the folder for."""
    has_files = any(path.name not in (LOCK, MANIFEST, SCRATCH) for path in folder.iterdir())
    return manifest.finished or (has_files and manifest.data_digest != EMPTYING)


def _difference(earlier: RunManifest, wanted: RunManifest) -> str | None:
    if earlier.model != wanted.model:
        return f"the model {earlier.model}"
    before = upgraded_settings(earlier.model, earlier.settings)
    for name, value in before.model_dump(mode="json").items():
        if name not in OPERATIONAL and wanted.settings[name] != value:
            return f"{name}={value}"
    return "other training data" if earlier.data_digest != wanted.data_digest else None


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):  # a model that needs it has imported it by now
        torch.manual_seed(seed)


def _settle_decisions(run: Run, rows: pd.DataFrame, validation: pd.DataFrame) -> None:
    """Learns the language rule, then makes the choices that turn probabilities into answers."""
    manifest, settings = run.manifest, run.settings
    task = next((task for task in run.tasks if settings.foreign_class in task.class_names), None)
    if task and settings.language_rule != "off" and "text" in manifest.inputs:
        labelled = rows[class_numbers(rows, task) != UNLABELLED]
        is_foreign = class_numbers(labelled, task) == task.class_names.index(settings.foreign_class)
        if rule := LanguageRule.learn(texts_of(labelled), is_foreign):
            rule.save(run.folder / RULE)
            manifest.rule_task, manifest.rule_used = task.name, settings.language_rule == "on"
    if validation.empty:
        say("The dataset has no validation rows, so nothing was tuned or selected.")
        return
    raw = run.raw_proba(validation, keep=True)
    labels = {task.name: held_out_numbers(validation, task) for task in run.tasks}
    manifest.validation_leaks = int(validation[LEAKS].sum())
    if settings.tune:
        manifest.shifts = {name: tune_shifts(labels[name], raw[name], settings.metric) for name in labels}

    def tables(*, rule: bool) -> dict[str, Floats]:
        answers = decide(run.adjust(validation, raw, rule=rule), run.tasks, manifest.recipe)
        return {name: confusion(labels[name], answers[name], raw[name].shape[1]) for name in labels}

    if manifest.rule_task and settings.language_rule == "auto":
        without, ruled = (score(tables(rule=on)[manifest.rule_task], settings.metric) for on in (False, True))
        manifest.rule_used = bool(ruled > without)
    final = tables(rule=manifest.rule_used)
    manifest.validation = {name: headline(table) for name, table in final.items() if table.any()}


def _unlearnt_tasks(run: Run, rows: pd.DataFrame, parents: list[Run]) -> list[str]:
    """A model with parents but no epochs of its own, such as an ensemble, knows only what they know."""
    reads_labels = not parents or "epochs" in run.manifest.settings
    taught = labelled_tasks(rows, run.tasks) if reads_labels else []
    return [
        task.name
        for task in run.tasks
        if all(parent.is_untrained(task.name) for parent in parents) and task not in taught
    ]


def _write_fingerprints(run: Run, seen: pd.DataFrame, parents: list[Run]) -> None:
    """Writes none if a parent has none, since a part of them would pass for the whole."""
    inherited = [found for parent in parents if (found := parent.read_fingerprints())]
    if len(inherited) < len(parents):
        return
    # What counts as a leak is for the scored dataset's recipe to say, so recordings and short texts are kept.
    rules = LinkRules.of(run.manifest.recipe)
    rules = replace(rules, groups=("recording", *rules.groups), stock_phrase_words=0)
    hashes: dict[str, Any] = {}
    for name in SEEN_SPLITS:
        own = fingerprints(seen[seen["split"] == name], rules, run.manifest.inputs)
        hashes[name] = np.unique(np.concatenate([own, *(found[name] for found in inherited)]))
    with atomic_path(run.folder / FINGERPRINTS) as partial:
        np.savez(partial, **hashes)


def _finish(run: Run, data: Data) -> None:
    save_model(run)
    write_text(run.folder / SPLITS, json.dumps(data.ids_by_split()))
    run.manifest.finished = True
    run.write_manifest()
    drop_checkpoint(run)
