from django.db import models

from projects.models import Project


class Import(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
