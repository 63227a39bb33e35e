"""What every table of a recipe file has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt key must be an error, or its setting would be ignored in silence. Numbers are
    # accepted as names so that a class can be written `name = 0`.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)
