"""One trainer, and a file per reference model. They read exported datasets, never the workspace."""
