"""The `[annotation]` table of a recipe."""

from pydantic import Field

from toxcurate.schemas.section import Section


class AnnotationSettings(Section):
    annotators: int = Field(default=3, ge=1)  # judgments per item
