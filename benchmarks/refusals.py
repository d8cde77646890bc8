"""What bad requests cost the web process, today and in the last release. All data is generated.

Memory is the peak of the server's own process, as Linux reports it, without the processes of jobs.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil

from benchmarks.import_export import write_clips
from benchmarks.release import RELEASE, release_site
from tests.sites import Site


def unknown_names(megabytes: float) -> bytes:
    rows = (f"{number:07}.wav,a dog\n" for number in range(int(megabytes * 1e6) // 18))
    return f"file_name,caption\n{''.join(rows)}".encode()


def peak_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def measure(site: Site, clips: Path, megabytes: float, answers: int) -> Iterator[tuple[str, str]]:
    """Each request's name and figures. The smaller comes first, since the peak only rises."""
    site.run("project", "create", "bad", "--language", "en", "--no-require-listening")
    site.run("import", "bad", clips)
    admin, rater = site.api("bad", "admin", "admin"), site.api("bad", "rater", "rater")
    server = psutil.Process(site.serve().pid)
    url = f"assignments/{rater.post('assignments/').json()['id']}/annotation/"
    work = {"caption": "A dog barks.", "answers": dict.fromkeys(range(answers))}
    body = json.dumps(work, separators=(",", ":"))
    requests = {
        f"{answers:,} invalid answers": partial(
            rater.put, url, content=body, headers={"Content-Type": "application/json"}
        ),
        f"{megabytes:g} MB of drafts for unknown names": partial(
            admin.post, "drafts/file/", files={"file": ("a.csv", unknown_names(megabytes))}
        ),
    }
    for name, send in requests.items():
        before = sum(server.cpu_times()[:2])
        reply = send(timeout=600)
        assert reply.status_code == 400, reply.text[:1000]
        cpu = sum(server.cpu_times()[:2]) - before
        yield (
            name,
            f"{reply.elapsed.total_seconds():.1f} s | {len(reply.content):,} bytes | "
            f"{cpu:.1f} s | {peak_megabytes(server):,.0f} MB",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=15, help="of the drafts file")
    parser.add_argument("--answers", type=int, default=150_000)
    options = parser.parse_args()
    print("| Request | Version | Reply after | Reply | Web process's CPU time | Its peak memory |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        clips = write_clips(Path(scratch, "clips"), 1)
        for version, new_site in (("Today", Site), (RELEASE, release_site)):
            with new_site(Path(scratch, version)) as site:
                for name, figures in measure(site, clips, options.megabytes, options.answers):
                    print(f"| {name} | {version} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
