"""Bringing videos, local files, comments and speech corpora into a workspace."""

from toxcurate.curate.scraping.stage import iter_scrape, scrape
from toxcurate.options import ScrapeOptions

__all__ = ["ScrapeOptions", "iter_scrape", "scrape"]
