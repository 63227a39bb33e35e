"""The YAML at the top of the card, from which Hugging Face's loader learns the splits and the types."""

from collections.abc import Mapping
from typing import Any

import yaml

from toxcurate.curate.media.suffixes import CLIP_SUFFIXES
from toxcurate.datasets.exporting.licences import hub_metadata
from toxcurate.datasets.reading import MEDIA, Manifest
from toxcurate.schemas.recipe import Recipe
from toxcurate.tables import guard_cell

Feature = dict[str, Any]


def front_matter(manifest: Manifest, recipe: Recipe) -> str:
    config: dict[str, Any] = {
        "config_name": "default",
        # The loader's cache knows a local dataset by its folder's last name and by this block, not by its
        # files. Without the digest, it would answer a new export with an earlier one's rows.
        "description": f"Content {manifest['content']}",
        # Listed one by one: left to guess, the loader takes trigger_test for test.
        "data_files": [
            {"split": split, "path": list(entry["files"] or entry["tables"])}
            for split, entry in manifest["splits"].items()
        ],
    }
    card = {
        "pretty_name": recipe.title or recipe.name,
        "language": manifest["languages"],
        **hub_metadata(manifest["licence"]),
        "task_categories": [f"{kind}-classification" for kind in recipe.modalities],
        "tags": ["toxcurate", "not-for-all-audiences", *["synthetic"] * bool(manifest["synthetic"])],
        "configs": [config],
    }
    features = [_feature(name, manifest, recipe) for name in manifest["columns"]]
    if manifest["format"] == "webdataset":  # whose reader takes the types from `dataset_info` alone
        card["dataset_info"] = {"features": _sample_features(features, manifest["columns"])}
    else:
        config["features"] = features
    if manifest["format"] == "csv":
        config |= {"keep_default_na": False, "na_values": [""]}
    stated = {key: value for key, value in card.items() if value}
    return f"---\n{yaml.safe_dump(stated, sort_keys=False)}---\n\n"


def _feature(name: str, manifest: Manifest, recipe: Recipe) -> Feature:
    """The files hold each class's name, which the loader turns into its place in the recipe."""
    kind, is_csv = manifest["columns"][name], manifest["format"] == "csv"
    if name in recipe.task_names:
        written = [guard_cell(label) if is_csv else label for label in recipe.task(name).class_names]
        return {"name": name, "dtype": {"class_label": {"names": {str(n): c for n, c in enumerate(written)}}}}
    if name in MEDIA and manifest["format"] == "huggingface":
        return {"name": name, "dtype": name}
    if not kind.startswith("list<"):
        return {"name": name, "dtype": kind}
    return {"name": name} | ({"dtype": "string"} if is_csv else {"list": kind.removeprefix("list<")[:-1]})


def _sample_features(features: list[Feature], columns: Mapping[str, str]) -> list[Feature]:
    """A WebDataset sample's clips are bytes: called audio, they would need torchcodec merely to be listed."""
    return [
        {"name": "json", "struct": [feature for feature in features if feature["name"] not in MEDIA]},
        *(
            {"name": suffix[1:], "dtype": "binary"}
            for kind, suffix in CLIP_SUFFIXES.items()
            if kind in columns
        ),
        *({"name": name, "dtype": "string"} for name in ("__key__", "__url__")),
    ]
