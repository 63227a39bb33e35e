"""Agreement and consensus on plain ratings. Nothing here knows of a workspace."""
