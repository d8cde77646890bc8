from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models.projects import Project
from projects.models.users import User


class AuditEntry(models.Model):
    """Something an admin did. It outlives its project, and names people only by reference."""

    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="audit_entries")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None: a command.
    action = models.CharField(max_length=200)  # English, translated when shown.
    subject = models.TextField(blank=True)
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit entries")
        ordering = ["-id"]
