"""`curate review`: a local page on which a curator plays, searches and corrects the items."""

from toxcurate.workflows.review.server import ReviewPage, review

__all__ = ["ReviewPage", "review"]
