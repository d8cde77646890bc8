"""Makes drafts with a captioner or from a file. `annotation.drafts` gives them to raters."""
