"""Each kind of study's result, with its sentences and tables. Nothing here imports SciPy."""
