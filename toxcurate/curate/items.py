"""Giving an item what follows from its text: the romanisation, the language mix and clean-up flags."""

from dataclasses import replace

from toxcurate.schemas.records import Item
from toxcurate.text.cleanup import cleanup_flags
from toxcurate.text.mixing import measure_mixing
from toxcurate.text.romanize import romanize
from toxcurate.workspace import Workspace


def describe(item: Item) -> Item:
    if not item.text:
        return item
    mixing = measure_mixing(item.text)
    return replace(
        item,
        roman=romanize(item.text),
        hindi_share=mixing.hindi_share,
        mixing_index=mixing.mixing_index,
        flags=tuple(dict.fromkeys([*item.flags, *cleanup_flags(item.text)])),
    )


def add_correction(workspace: Workspace, item_id: str, text: str, author: str) -> None:
    """Makes `text` the item's transcript. The raw transcript and earlier corrections stay stored."""
    mixing = measure_mixing(text)
    workspace.db.execute(
        "INSERT INTO corrections (item, text, roman, hindi_share, mixing_index, author) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (item_id, text, romanize(text), mixing.hindi_share, mixing.mixing_index, author),
    )
