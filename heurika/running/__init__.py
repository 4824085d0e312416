"""Running a search: minimize and maximize, ask and tell, the journal, workers."""
