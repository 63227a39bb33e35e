"""The dataset's description in MLCommons' Croissant format, version 1.0."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from toxcurate.datasets.exporting.card import summary_sentence, warnings
from toxcurate.datasets.exporting.columns import column_meanings
from toxcurate.datasets.reading import CLIPS_FOLDER, MEDIA, Manifest
from toxcurate.schemas.recipe import Recipe

CROISSANT_FILE = "croissant.json"

_MEDIA_TYPES = {
    ".parquet": "application/x-parquet",
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".jsonl": "application/jsonlines",
    ".tar": "application/x-tar",
}
_DATA_TYPES = {"string": "sc:Text", "float64": "sc:Float", "int64": "sc:Integer"}
# The terms of the specification's JSON-LD context.
_TERMS = """citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath
    key md5 parentField path recordSet references regex repeated replace samplingRate separator source
    subField transform equivalentProperty"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(manifest: Manifest, recipe: Recipe, checksums: Mapping[str, str]) -> dict[str, Any]:
    """A record set per split. It has no date, since the same workspace must give the same bytes."""
    distribution = [
        {"@type": "cr:FileObject", "@id": name, "name": name, "contentUrl": name}
        | {"encodingFormat": _MEDIA_TYPES.get(Path(name).suffix, "text/plain"), "sha256": checksum}
        for name, checksum in checksums.items()
        if not name.startswith(f"{CLIPS_FOLDER}/")
    ]
    record_sets = []
    for split, entry in manifest["splits"].items():
        tables = entry["tables"]
        source = {"fileObject": {"@id": tables[0]}}
        if len(tables) > 1:
            source = {"fileSet": {"@id": f"{split}-shards"}}
            distribution.append(
                {"@type": "cr:FileSet", "@id": f"{split}-shards", "name": f"{split}-shards"}
                | {"encodingFormat": _MEDIA_TYPES[".parquet"], "includes": f"data/{split}-*.parquet"}
            )
        fields = [
            {"@type": "cr:Field", "@id": f"{split}/{name}", "name": name, "description": meaning}
            | _field_type(name, manifest, source)
            for name, meaning in column_meanings(recipe, manifest["columns"]).items()
        ]
        ids = {"@id": f"{split}/id"}
        record_sets.append(
            {"@type": "cr:RecordSet", "@id": split, "name": split, "key": ids, "field": fields}
        )
    stated = {"license": manifest["licence"], "inLanguage": manifest["languages"]}
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": recipe.name,
        "description": " ".join([summary_sentence(manifest, recipe), *warnings(manifest)]),
        "identifier": manifest["content"],
        **{key: value for key, value in stated.items() if value},
        "distribution": distribution,
        "recordSet": record_sets,
    }


def _field_type(name: str, manifest: Manifest, source: Mapping[str, Any]) -> dict[str, Any]:
    kind: str = manifest["columns"][name]
    source = {**source, "extract": {"column": name}}
    if name in MEDIA and manifest["format"] == "huggingface":
        source["transform"] = {"jsonPath": "path"}
    if not kind.startswith("list<") or manifest["format"] == "csv":
        return {"dataType": _DATA_TYPES.get(kind, "sc:Text"), "source": source}
    return {"dataType": _DATA_TYPES[kind.removeprefix("list<")[:-1]], "repeated": True, "source": source}
