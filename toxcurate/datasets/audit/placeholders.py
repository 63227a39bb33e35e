"""What tables hold in place of a text or a name. Rows that share one have nothing in common."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_NOTHING = (
    r"#?n/?a|n\.a\.|nan|null|nil|none|unk|unknown|undefined|missing|empty|blank|deleted|removed|untitled"
    r"|not available|no (?:text|title|transcript|speech)"
)
# Punctuation alone, or one of those words, in brackets or not. An emoji is a text.
_PLACEHOLDER = rf"(?i)^\s*(?:[\p{{P}}[:punct:]\s]*|[\[<(]?(?:{_NOTHING})[\]>)]?)\s*$"


def are_placeholders(values: pd.Series | pd.Index) -> NDArray[np.bool_]:
    """Of strings. NA counts as one."""
    found = pc.match_substring_regex(pa.array(values, pa.large_string(), from_pandas=True), _PLACEHOLDER)
    return np.asarray(found.fill_null(True), dtype=bool)
