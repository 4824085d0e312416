"""What people see of a result: its summary in a notebook, its figures, and its HTML report."""
