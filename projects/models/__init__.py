from projects.models.audit import AuditEntry
from projects.models.backups import Backup
from projects.models.clips import Clip, Scene
from projects.models.jobs import Job, Queue, Worker
from projects.models.projects import Member, Project, Role
from projects.models.secrets import Attempt, Invitation, Token
from projects.models.users import User

__all__ = [
    "Attempt", "AuditEntry", "Backup", "Clip", "Invitation", "Job", "Member", "Project", "Queue",
    "Role", "Scene", "Token", "User", "Worker",
]  # fmt: skip
