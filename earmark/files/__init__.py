"""Reads captions and ratings from files in any common layout, in three steps.

1. `opening` turns bytes into a grid of rows, through `spreadsheets` or `documents`.
2. `choosing` gives each column its role, by a known layout (`layouts`) or heading (`headings`).
3. What is left in doubt is raised as one `AmbiguousFileError`.

`labels` and `ratings` are where reading begins. `candidates` matches a system's captions to clips.
`sampling` draws from a file of any size, which `pieces` opens a part at a time.
`timed` and `timed_layouts` extend these steps to read times as events.
"""
