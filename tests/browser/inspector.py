"""Checks pages for accessibility violations and horizontal overflow.

If HARDOP_SCREENSHOTS names a directory, each page is also saved there at desktop and phone width.
"""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve

DESKTOP_VIEWPORT = {"width": 1100, "height": 800}


class PageInspector:
    """Collects the view names of the visited pages in `routes`, and their defects in `findings`."""

    def __init__(self):
        self.routes, self.findings = set(), []

    def inspect_paths(self, page, paths):
        """Open and inspect each path. `paths` maps a screenshot name to a URL path."""
        for name, path in paths.items():
            page.goto(path)
            if name != "not-found":
                self.routes.add(resolve(path.partition("?")[0]).view_name)
            self.inspect_page(page, name)

    def inspect_page(self, page, name):
        """Record serious axe violations and horizontal overflow of the open page under `name`."""
        self.findings += [
            (name, violation["id"], violation["nodes"][0]["html"])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        phone_viewport = page.viewport_size
        if page.evaluate("document.documentElement.scrollWidth") > phone_viewport["width"]:
            self.findings.append((name, "too wide"))
        if output_directory := os.environ.get("HARDOP_SCREENSHOTS"):
            full_page = not page.locator("dialog[open]").count()
            for viewport in (DESKTOP_VIEWPORT, phone_viewport):
                page.set_viewport_size(viewport)
                path = Path(output_directory, f"{name}-{viewport['width']}.png")
                page.screenshot(path=path, full_page=full_page)
