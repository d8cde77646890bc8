from projects.models.clips import Clip, Scene
from projects.models.jobs import Backup, Job, Queue, Worker
from projects.models.projects import AuditEntry, Member, Project, Role, audit
from projects.models.secrets import Attempt, Invitation, Token
from projects.models.users import User

__all__ = [
    "Attempt", "AuditEntry", "Backup", "Clip", "Invitation", "Job", "Member", "Project", "Queue",
    "Role", "Scene", "Token", "User", "Worker", "audit",
]  # fmt: skip
