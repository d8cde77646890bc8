from axe_playwright_python.sync_playwright import Axe


def serious_faults(page):
    """What axe-core rates as serious or critical on the page as it stands."""
    return [
        f"{violation['id']}: {node['html']}"
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
