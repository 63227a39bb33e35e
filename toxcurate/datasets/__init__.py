"""From labels to datasets: splits, audits, import and export."""
