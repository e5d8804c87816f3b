"""The HTML report, drawn from the store alone."""
