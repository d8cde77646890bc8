from projects.models import AuditEntry, Member


def audit(actor: Member, action: str, subject: object = "") -> None:
    """Records what an admin did. Members appear by pseudonym, so erasing one leaves no trace."""
    AuditEntry.objects.create(
        project=actor.project,
        user=actor.user if actor.pk else None,
        action=action,
        subject=subject.pseudonym if isinstance(subject, Member) else str(subject),
    )
