"""The browser view in Chromium. Needs `chromium` on the PATH.

With SCREENSHOTS=FOLDER, pictures of each page are written there.
"""

import base64
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from genai_collector.cli.demo import agent
from tests.dialects.harness import call, message, response, thinking
from tests.holding.harness import FAILED, model_call
from tests.support.otlp import MESSAGES, traces
from tests.support.page import page_of, serving_page

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium", args=QUIET)


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab, problems = context.new_page(), []
        tab.on("pageerror", problems.append)
        tab.on("dialog", problems.append)
        tab.on("console", lambda each: each.type == "error" and problems.append(each.text))
        yield tab
    assert problems == []


@pytest.fixture
def other_site():
    """Its URL, and the requests that it has had."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["Referer"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(base64.b64decode(agent._leaf_picture()))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_hostile_prompts_stay_text_and_remote_media_loads_only_on_a_click(tab, start_collector, other_site):
    (site, requests), collector = other_site, start_collector()
    hostile = f'"\'></textarea></title><script>alert(1)</script><img src="{site}/x" onerror="alert(2)">{{{{ 7 * 7 }}}}'
    drawing = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)"/>').decode()
    parts = [
        *(
            hostile,
            thinking(hostile),
            call(hostile, hostile, {hostile: hostile}),
            response(hostile, hostile),
            {"type": hostile},
        ),
        {"type": "image-url", "url": "javascript:alert(4)"},
        {"type": "image-url", "url": f'{site}/photo.png?a="><script>alert(5)</script>'},
        {"type": "blob", "modality": "image", "mime_type": "image/svg+xml", "content": drawing},
        {"type": "blob", "modality": "image", "mime_type": "image/png", "content": hostile},
    ]
    attributes = {
        MESSAGES: json.dumps([message(hostile, *parts, name=None)]),
        hostile: hostile,
        "gen_ai.request.model": hostile,
    }
    with page_of(collector) as url:
        collector.send(
            traces(
                model_call(None, hostile, attributes, status=FAILED | {"message": hostile}), service=hostile
            )
        )
        tab.goto(url)
        tab.locator("[data-row]").click()
        expect(tab.locator(".message .text").first).to_have_text(hostile)
        tab.locator(".step").click()
        for section in ("#changes", "#attributes"):
            tab.locator(f"{section} > summary").click()
        assert (
            tab.locator("main script, main img").count(),
            tab.locator("[data-load]").count(),
            requests,
        ) == (0, 1, [])
        tab.locator("[data-load]").click()
        expect(tab.frame_locator("iframe").locator("img")).to_have_js_property("naturalWidth", 200)
        assert [(path[:10], referrer) for path, referrer in requests] == [("/photo.png", None)]


def test_the_list_follows_live_traffic_and_can_be_paused_by_keyboard(tab, start_collector):
    collector, (first, failed, last) = start_collector(), agent.runs()
    with page_of(collector) as url:
        tab.goto(url)
        collector.send(first)
        expect(tab.locator("[data-row]")).to_have_count(1)
        tab.locator("#pause").press("Enter")
        collector.send(failed + last)
        tab.wait_for_timeout(2500)
        expect(tab.locator("[data-row]")).to_have_count(1)
        tab.keyboard.press("Enter")
        expect(tab.locator("[data-row]")).to_have_count(3)
        tab.keyboard.press("/")
        tab.keyboard.type("order 5521")
        tab.keyboard.press("Enter")
        expect(tab.locator("[data-row]")).to_have_count(1)
        for key in ("j", "Enter"):
            tab.keyboard.press(key)
        expect(tab.locator(".failure")).to_contain_text("rate limit")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 390)])
def test_every_page_fits_its_window(tab, scheme, width):
    tab.emulate_media(color_scheme=scheme)
    tab.set_viewport_size({"width": width, "height": 800})

    def look(name):
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{name}-{scheme}-{width}.png")

    with serving_page("demo", "--ui") as url:
        tab.goto(url)
        expect(tab.locator("[data-row]")).to_have_count(6)
        look("list")
        assert (tab.evaluate("getComputedStyle(document.body).backgroundColor") < "rgb(2") == (
            scheme == "dark"
        )
        tab.get_by_text("invoke_agent plant-doctor").click()
        expect(tab.locator("img.media")).to_have_js_property("naturalWidth", 200)
        look("trace")
        tab.locator(".step").nth(3).click()
        tab.locator("#changes > summary").click()
        tab.locator("#changes").scroll_into_view_if_needed()
        look("span")
        tab.get_by_text("Pipeline", exact=True).click()
        expect(tab.locator(".rate b").first).to_contain_text(".")
        look("pipeline")
        tab.goto("about:blank")
