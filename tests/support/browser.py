"""Pages in headless Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

WIDE, NARROW = 1280, 360


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (path or os.environ.get("CI")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser
        browser.close()


@contextmanager
def opened(browser, file, width=WIDE):
    """It must load nothing else, raise no error or dialog, and fit the window's width."""
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page, faults = context.new_page(), []
        page.on("request", lambda r: r.url.startswith("data:") or faults.append(r.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(file.as_uri())
        yield page
        assert faults == [file.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
