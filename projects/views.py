from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from projects import lifecycle
from projects.access import for_admins, for_site_admins, signed_in_user
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on
from projects.forms import ProjectForm, free_slug
from projects.models import Member, Project
from projects.paging import page_of
from projects.versions import require_current


@for_site_admins
def new_project(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None, initial={"language": request.LANGUAGE_CODE[:2]})
    if form.is_valid():
        project, scenes = form.instance, form.cleaned_data["scenes"]
        project.slug = free_slug(project.name)
        with errors_shown_on(form):
            lifecycle.create_project(
                creator=signed_in_user(request), project=project, scenes=scenes
            )
            return redirect(project)
    return render(request, "projects/new.html", {"form": form})


@for_site_admins
@require_POST
def join_as_admin(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_object_or_404(Project, slug=slug)
    lifecycle.join_as_admin(user=signed_in_user(request), project=project)
    return redirect(project)


@for_admins
def project_settings(request: HttpRequest, actor: Member) -> HttpResponse:
    form = ProjectForm(request.POST or None, instance=Project.objects.get(pk=actor.project.pk))
    require_current(request, form)
    if form.is_valid():
        with errors_shown_on(form):
            scenes = form.cleaned_data["scenes"]
            lifecycle.change_project(actor=actor, project=form.instance, scenes=scenes)
            messages.success(request, _("Saved."))
            return redirect(request.path)
    return render(request, "projects/settings.html", {"form": form})


@for_admins
def delete_project(request: HttpRequest, actor: Member) -> HttpResponse:
    project = actor.project
    return confirm_deletion(request, actor, project, name=project.name, then=reverse("home"))


@for_admins
def audit_log(request: HttpRequest, actor: Member) -> HttpResponse:
    entries = actor.project.audit_entries.select_related("user")
    return render(request, "projects/audit.html", {"page": page_of(request, entries, 100)})
