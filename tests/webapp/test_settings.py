"""What the environment changes, tried on real processes."""

import re
import resource
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx
import psutil
import pytest

from tests import services
from tests.factories import write_tone
from tests.sites import ROOT, Site, free_port

HEAVY = {"av", "librosa", "matplotlib", "nltk", "pandas", "scipy", "statsmodels", "torch"}


def python(site, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments], env=site.env, cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_https_site_passes_djangos_deployment_checks(tmp_path):
    with Site(tmp_path / "home", EARMARK_URL="https://lab.example.org/") as site:
        del site.env["DJANGO_ALLOW_ASYNC_UNSAFE"]
        assert "no issues" in python(site, "manage.py", "check", "--deploy", "--fail-level=WARNING")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("EARMARK_URL", "lab.example.org", "https://"), ("EARMARK_LOG_LEVEL", "loud", "LOUD")],
)
def test_a_wrong_setting_is_named(site, name, value, cause):
    site.env[name] = value
    refusal = site.run("admin", check=False).stderr
    assert cause in refusal
    assert "Traceback" not in refusal


def test_the_web_process_holds_no_heavy_library(site):
    loaded = python(site, "-c", "import sys, webapp.wsgi, webapp.urls; print(*sys.modules)")
    assert HEAVY & set(loaded.split()) == set()


def test_help_needs_neither_django_nor_a_data_folder(site):
    script = "import sys; from webapp.cli import main; main(['--help'], standalone_mode=False)"
    shown = python(site, "-c", f"{script}; print('django' in sys.modules)")
    assert "restore" in shown
    assert shown.endswith("False\n")
    assert not site.home.exists()


@pytest.mark.slow
def test_a_site_moves_under_a_prefix(site, tmp_path):
    site.run("project", "create", "ward", "--language", "en")
    site.run("import", "ward", write_tone(tmp_path / "tone.wav"))
    site.env["EARMARK_URL"] = f"{site.url}/captions/"
    member = site.json("member", "add", "ward", "rater", "--role", "rater")
    site.serve("--no-workers")
    with httpx.Client(base_url=site.url, follow_redirects=True) as browser:
        browser.get(member["link"])
        csrf = {"X-CSRFToken": browser.cookies["csrftoken"]}
        page = browser.post(member["link"], headers=csrf)
        assert page.url.path == "/captions/p/ward/"
        addresses = re.findall(r'(?:href|src)="(/[^"]*)"', page.text)
        assert len(addresses) > 4
        for address in addresses:
            assert address.startswith("/captions/")
            assert browser.get(address).status_code == 200
        csrf = {"X-CSRFToken": browser.cookies["csrftoken"]}
        offered = browser.post("/captions/api/v1/projects/ward/assignments/", headers=csrf).json()
        assert offered["clip"]["audio_url"].startswith(f"{site.url}/captions/")
        assert browser.get(offered["clip"]["audio_url"]).content.startswith(b"fLaC")


@pytest.mark.slow
def test_the_first_start_prints_a_link_and_listens_on_loopback_only(site):
    server = site.serve("--no-workers")
    link = re.search(r"one-time link: (\S+)", site.log.read_text())[1]
    page = httpx.get(link)
    assert "Create the admin" in page.text
    refused = httpx.post(link)
    assert refused.status_code == 403
    assert f"[request={refused.headers['X-Request-ID']}]" in site.log.read_text()
    assert site.log.read_text().count(link.split("/")[-2]) == 1
    assert page.headers["Content-Security-Policy"].count("unsafe") == 0
    listening = [c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
    assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]


@pytest.mark.slow
def test_sharing_prints_an_address_that_the_site_answers_to(site):
    site.serve("--no-workers", "--share")
    host = re.search(r"Earmark is at http://(\S+)/", site.log.read_text())[1]
    assert httpx.get(f"{site.url}/sign-in/", headers={"Host": host}).status_code == 200
    assert httpx.get(f"{site.url}/sign-in/", headers={"Host": "example.org"}).status_code == 400


@pytest.mark.slow
def test_a_low_limit_on_open_files_does_not_stop_the_server(site):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))  # As on macOS.
    try:
        site.serve("--no-workers")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    with ExitStack() as stack:
        for _ in range(400):
            stack.enter_context(socket.create_connection(("127.0.0.1", site.port)))
        assert httpx.get(f"{site.url}/sign-in/").status_code == 200


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not on the PATH")
@pytest.mark.slow
def test_the_certificate_of_redis_is_checked(site, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=x -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ("--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key)
    script = (
        "import django; django.setup(); from webapp.celery import app\n"
        "try: print(app.connection().channel().client.ping())\n"
        "except Exception as error: print(error)"
    )
    with services.redis(None, *tls, "--tls-auth-clients", "no"):
        site.env["REDIS_URL"] = f"rediss://127.0.0.1:{port}"
        assert "CERTIFICATE_VERIFY_FAILED" in python(site, "-c", script)
        site.env["REDIS_URL"] += f"?ssl_ca_certs={certificate}"
        assert python(site, "-c", script) == "True\n"


def test_a_bucket_at_alibaba_is_named_in_the_host_and_gets_no_chunks(site):
    site.env |= {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "EARMARK_S3_BUCKET": "lab"}
    site.env["EARMARK_S3_ENDPOINT"] = "https://s3.oss-cn-hangzhou.aliyuncs.com"
    script = (  # It ends before the request is sent.
        "import django, sys; django.setup()\n"
        "from django.core.files.storage import default_storage\n"
        "client = default_storage.connection.meta.client\n"
        "show = lambda request, **_: sys.exit(print(request.url, request.headers))\n"
        "client.meta.events.register('before-send', show)\n"
        "client.put_object(Bucket='lab', Key='a', Body=b'sound')"
    )
    request = python(site, "-c", script)
    assert request.startswith("https://lab.s3.oss-cn-hangzhou.aliyuncs.com/a ")
    assert "chunked" not in request
