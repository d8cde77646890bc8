from django.contrib.auth.decorators import login_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from projects.access import for_site_admins, signed_in_user
from projects.models import Project
from webapp.demo.jobs import start_demo


def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


@login_required
def home(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    memberships = user.memberships.filter(is_active=True).select_related("project")
    if len(memberships) == 1 and not user.is_site_admin:
        return redirect(memberships[0].project)
    others = Project.objects.exclude(members__in=memberships) if user.is_site_admin else []
    former = user.memberships.filter(is_active=False).select_related("project")
    context = {"memberships": memberships, "others": others, "former": former}
    return render(request, "home.html", context)


@for_site_admins
@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    return redirect(start_demo(signed_in_user(request)))
