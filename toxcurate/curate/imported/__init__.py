"""Imported rows and scraped material become one, whichever of them comes first."""
