"""Generated projects for the rating benchmarks.

`fill` runs this module as a command, inside the site's own environment.
"""

import json
import subprocess
import sys
from importlib import import_module


def fill(site, slug, *, clips, rated=0, raters=1, media=None):
    """A project whose first `rated` clips have three captions each. Returns the raters' keys."""
    options = {"slug": slug, "clips": clips, "rated": rated, "raters": raters, "media": media}
    command = [sys.executable, "-m", "benchmarks.rating_site", json.dumps(options)]
    return json.loads(subprocess.check_output(command, env=site.env))


if __name__ == "__main__":
    import_module("webapp.site").open_site()
    keys = import_module("benchmarks.rating_rows").make(**json.loads(sys.argv[1]))
    print(json.dumps(keys))
