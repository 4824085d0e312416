"""A fitted model with its columns: its file, intervals, sweeps and export."""
