"""The YAML at the top of the card, from which Hugging Face's loader learns the splits and the types."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from toxcurate.curate.media.suffixes import CLIP_SUFFIXES
from toxcurate.datasets.reading import MEDIA
from toxcurate.schemas.recipe import Recipe

_TASK_CATEGORIES = {kind: f"{kind}-classification" for kind in (*MEDIA, "text")}


def front_matter(manifest: Mapping[str, Any], recipe: Recipe) -> str:
    config = {
        "config_name": "default",
        # The loader's cache knows a local dataset by its folder's last name and by this block, not by its
        # files. Without the digest, it would answer a new export with an earlier one's rows.
        "description": f"Content {manifest['content']}",
        # Listed one by one: left to guess, the loader takes trigger_test for test.
        "data_files": [
            {"split": split, "path": list(entry["files"] or entry["tables"])}
            for split, entry in manifest["splits"].items()
        ],
        **_reader_settings(manifest),
    }
    card = {
        "pretty_name": recipe.title or recipe.name,
        "language": manifest["languages"],
        "license": _licence_id(manifest["licence"]),
        "task_categories": [_TASK_CATEGORIES[kind] for kind in recipe.modalities],
        "tags": ["toxcurate", "not-for-all-audiences", *["synthetic"] * bool(manifest["synthetic"])],
        "configs": [config],
        "dataset_info": _shard_features(manifest["columns"]) if manifest["format"] == "webdataset" else None,
    }
    stated = {key: value for key, value in card.items() if value}
    return f"---\n{yaml.safe_dump(stated, sort_keys=False)}---\n\n"


def _licence_id(licence: str | None) -> str:
    if licence is None:
        return "unknown"
    return licence.lower() if re.fullmatch(r"[\w.-]+", licence) else "other"


def _reader_settings(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Parquet carries its types. In other formats they would be guessed from the first rows of train."""
    columns: dict[str, str] = manifest["columns"]
    if manifest["format"] == "csv":
        as_text = [_feature(name, kind if kind == "float64" else "string") for name, kind in columns.items()]
        return {"features": as_text, "keep_default_na": False, "na_values": [""]}
    if manifest["format"] == "jsonl":
        return {"features": [_feature(name, kind) for name, kind in columns.items()]}
    return {}


def _shard_features(columns: Mapping[str, str]) -> dict[str, Any]:
    """The types of a WebDataset sample, which its reader takes from `dataset_info` alone."""
    row = [_feature(name, kind) for name, kind in columns.items() if name not in MEDIA]
    # As bytes: called audio, they would need torchcodec merely to be listed.
    clips = [_feature(suffix[1:], "binary") for kind, suffix in CLIP_SUFFIXES.items() if kind in columns]
    keys = [_feature(name, "string") for name in ("__key__", "__url__")]
    return {"features": [{"name": "json", "struct": row}, *clips, *keys]}


def _feature(name: str, kind: str) -> dict[str, str]:
    if kind.startswith("list<"):
        return {"name": name, "list": kind.removeprefix("list<").removesuffix(">")}
    return {"name": name, "dtype": kind}
