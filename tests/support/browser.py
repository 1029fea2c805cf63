"""Headless Chromium, as installed on the machine."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

# The usual five seconds are too few for a busy machine.
expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()
