"""Reading and writing audio and video, through PyAV. Nothing here knows of workspaces."""
