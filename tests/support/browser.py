"""Opens a page in headless Chromium. As a script: PROJECT IMAGE takes the README's screenshot."""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from sandbox import Sandbox, outside_tool


@contextmanager
def chromium():
    program = outside_tool("chromium")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


if __name__ == "__main__":
    project, image = map(os.path.abspath, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        report = Path(scratch) / "review.html"
        copy = shutil.copytree(project, Path(scratch) / "project")
        Sandbox(copy).autofix("diff", "--html", str(report))
        page = browser.new_page(viewport={"width": 1600, "height": 1060})
        page.goto(report.as_uri())
        page.screenshot(path=image)
