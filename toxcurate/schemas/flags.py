"""Flags mark doubtful material with a reason, in place of deleting it."""

from collections.abc import Iterable

# These only suggest a clean-up or describe the item. Any other flag, a curator's own included, keeps the
# item from annotators until `curate edit` clears it. A source's flags are copied to its items.
ADVISORY_FLAGS = frozenset({"stammer", "stray_symbol", "masked_word", "low_confidence", "no_video"})

MISSING_MEDIA = "missing_media"  # set on import, and set or dropped on export


def is_held(flags: Iterable[str]) -> bool:
    return not ADVISORY_FLAGS.issuperset(flags)
