"""Bringing videos, local files, comments and speech corpora into a workspace."""

from toxcurate.curate.scraping.options import ScrapeOptions
from toxcurate.curate.scraping.stage import iter_scrape, scrape

__all__ = ["ScrapeOptions", "iter_scrape", "scrape"]
