from django.dispatch import Signal

# Sent with `annotation` and `created` (False for a correction), inside the transaction that
# stores it, with its clip locked. Every other writer waits meanwhile, so receivers must be quick.
annotation_stored = Signal()
