"""Reports: one self-contained HTML file, and its tables as CSV and LaTeX."""
