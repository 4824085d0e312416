"""The built-in suites. Each is a function that returns a list of problems."""
