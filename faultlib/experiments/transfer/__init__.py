"""Transfer tasks: their files, data, runs and results."""
