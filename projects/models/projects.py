from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from earmark.errors import InputError
from earmark.files.licences import LICENCES, Terms
from earmark.text.user_input import known_spelling
from projects.languages import validate_language
from projects.models.hideable import Hideable
from projects.models.users import User

if TYPE_CHECKING:
    from projects.models.clips import Scene


class Role(models.TextChoices):
    ADMIN = "admin", _("Admin")
    RATER = "rater", _("Rater")
    EVALUATOR = "evaluator", _("Listener")


class Project(Hideable):
    slug = models.SlugField(_("short name"), unique=True)
    name = models.CharField(_("name"), max_length=200)
    language = models.CharField(_("language"), max_length=16, validators=[validate_language])
    raters_per_clip = models.PositiveSmallIntegerField(
        _("raters per clip"), default=3, validators=[MinValueValidator(1), MaxValueValidator(50)]
    )
    is_timed = models.BooleanField(_("timed: raters mark when each sound is heard"), default=False)
    show_video = models.BooleanField(_("show video to raters and listeners"), default=True)
    licence = models.CharField(
        _("licence of the captions and models"), max_length=32, choices=LICENCES, blank=True
    )
    citation = models.TextField(_("how to cite them"), max_length=5000, blank=True)
    is_generated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("project")
        verbose_name_plural = _("projects")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])

    @property
    def folder(self) -> str:
        """Where all of the project's files lie in storage."""
        return f"projects/{self.pk}"

    @property
    def terms(self) -> Terms:
        return Terms(self.licence, self.citation)

    @property
    def scene_names(self) -> list[str]:
        return list(self.scenes.values_list("name", flat=True))

    @property
    def split_names(self) -> list[str]:
        splits = self.clips.order_by().values_list("split", flat=True).distinct()
        return sorted(filter(None, splits))

    @property
    def has_events(self) -> bool:
        return any(rows.exclude(events=[]).exists() for rows in (self.captions, self.drafts))

    def scene_named(self, name: str) -> "Scene":
        """The scene of this name in any letter case, which is created if there is none."""
        return self.scenes.get_or_create(name=known_spelling(name, self.scene_names))[0]

    def lock(self) -> None:
        """Locks the row until the transaction ends, and raises if it has been deleted.

        Others can still add rows that refer to it.
        """
        if not Project.objects.select_for_update(no_key=True).filter(pk=self.pk).values("pk"):
            raise InputError("Something that this needs has been deleted meanwhile.")

    def hide(self) -> None:
        """Also frees its slug, and stops its jobs. Its audit log stays, but without names."""
        super().hide()
        # No address or command can name a project by this slug.
        Project.with_hidden.filter(pk=self.pk).update(slug=f"deleted/{self.pk}", name="")
        self.audit_entries.update(project=None, subject="")
        self.invitations.all().delete()
        self.jobs.filter(state__in=self.jobs.model.UNFINISHED).update(
            state=self.jobs.model.State.CANCELLED, finished_at=timezone.now()
        )


class Member(models.Model):
    """A person in a project, and the actor of every action in it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="members")
    pseudonym = models.CharField(max_length=32)
    is_admin = models.BooleanField(default=False)
    is_rater = models.BooleanField(default=False)
    is_evaluator = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_membership_per_user"),
            models.UniqueConstraint(fields=["project", "pseudonym"], name="distinct_pseudonyms"),
        ]

    def __str__(self) -> str:
        return self.pseudonym if self.user.is_erased else self.user.name

    @classmethod
    def operator(cls, project: Project) -> "Member":
        """Whoever runs the command line: an admin of any project, with no row of their own."""
        return cls(project=project, is_admin=True)

    @property
    def stored(self) -> "Member | None":
        """What a `created_by` column holds for this actor."""
        return self if self.pk else None

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]

    def lock(self) -> None:
        """Locks the row until the transaction ends, so that two tabs cannot interleave."""
        Member.objects.select_for_update(no_key=True).values("pk").get(pk=self.pk)

    def require(self, *roles: Role) -> None:
        """Refuses unless the member is active and holds one of `roles`."""
        if not self.is_active or not set(roles) & set(self.roles):
            raise PermissionDenied(_("Your role in this project does not allow this."))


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


def audit(actor: Member, action: str, subject: object = "") -> None:
    """Records what an admin did. Members appear by pseudonym, so erasing one leaves no trace."""
    AuditEntry.objects.create(
        project=actor.project,
        user=actor.user if actor.pk else None,
        action=action,
        subject=subject.pseudonym if isinstance(subject, Member) else str(subject),
    )
