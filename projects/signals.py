from django.dispatch import Signal

# Sent with `user`, for the packages above this one to forget whatever identifies them.
identity_erased = Signal()

# Sent with `project` before a deleted project's rows are removed, for them to remove its files.
removing_project = Signal()

# Sent every few seconds by each worker, for them to finish what a request has left to it.
cleaning_up = Signal()

# Sent with `member` and `clip` before a rater or evaluator may hear it. A receiver returns True if
# its package gave them the clip, and raises if they may hear nothing yet.
clip_requested = Signal()
