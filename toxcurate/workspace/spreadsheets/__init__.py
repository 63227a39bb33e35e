"""The tables that people edit: CSV, Excel and the like, and the values in their cells."""
