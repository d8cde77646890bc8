"""The report that leaves Earmark: one HTML file, and its tables as CSV and LaTeX."""
