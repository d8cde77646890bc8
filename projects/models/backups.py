from django.db import models


class Backup(models.Model):
    """A note that `earmark backup` finished, for the status page."""

    name = models.TextField()
    size = models.BigIntegerField()
    made_at = models.DateTimeField(auto_now_add=True)
