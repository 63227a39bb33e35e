"""What one of the doctor's checks found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "repaired", "warning", "failed"]
    detail: str = ""
