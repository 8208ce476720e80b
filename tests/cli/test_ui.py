"""The browser view's server. `tests/interop/test_browser.py` has what needs a browser."""

import html
import re
from urllib.parse import urlsplit

import pytest

from genai_collector.cli.demo import agent
from tests.holding.harness import model_call, new_id, root
from tests.support.collector import cli
from tests.support.net import eventually
from tests.support.otlp import BEFORE, MESSAGES, fetch, traces
from tests.support.page import page_of, serving_page


def text_of(url):
    reply = fetch(url)
    assert reply.status == 200, reply.body
    return reply.body.decode()


def links(url, start):
    return [html.unescape(each) for each in re.findall(rf'href="({re.escape(start)}[^"#]*)', text_of(url))]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("ui") / "spans.jsonl"
    path.write_text(cli("normalize", "--history", "new", stdin=b"".join(agent.runs())).stdout)
    with serving_page("ui", path) as url:
        eventually(lambda: "data-changing" not in text_of(url))
        yield url


def test_every_request_needs_the_token_and_our_host(page):
    origin, token = f"http://{urlsplit(page).netloc}", urlsplit(page).path.strip("/")
    for path in ("/", "/page.js", "/wrong/", "/%ff%00/", f"/{token[:-1]}/", "/trace?id=1"):
        assert fetch(origin + path).status == 403
    hosts = {
        "evil.example": 403,
        "127.0.0.1.evil.example": 403,
        "10.0.0.1": 403,
        "localhost:9": 200,
        "[::1]:9": 200,
    }
    assert {host: fetch(page, headers={"Host": host}).status for host in hosts} == hosts
    assert fetch(f"{page}../../etc/passwd").status == 404
    assert "default-src 'none'" in fetch(page).headers["Content-Security-Policy"]
    assert "unsafe" not in fetch(page).headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("", 3),
        ("errors=1", 1),
        ("q=SUNDAY", 1),
        ("service=nursery&since=6m", 2),
        ("model=other", 0),
        ("q=%27%25", 0),
        ("skip=2", 1),
    ],
)
def test_search_and_filters(page, query, count):
    assert len(links(f"{page}?{query}", "trace?")) == count


def test_a_span_has_its_history_restored_and_its_tool_results_at_their_calls(page):
    whole, *spans = dict.fromkeys(links(page + links(page, "trace?")[0], "trace?"))
    assert text_of(page + whole).count("are turning brown") == 1
    last = text_of(page + spans[-1])
    assert re.search(
        r"are turning brown.*data:image/png;base64.*Thinking.*search_guides.*Result.*hard tap water",
        last,
        re.DOTALL,
    )
    assert fetch(f"{page}trace?id=00").status == 404


def test_a_running_service_shows_before_and_after_but_nothing_that_redact_removed(start_collector, backend):
    collector = start_collector("--export", backend.http_url, "--redact", "--join-logs", "--remove-originals")
    attributes = {
        MESSAGES: BEFORE,
        "gen_ai.completion.0.role": "assistant",
        "gen_ai.completion.0.content": "ann@shop.example",
    }
    with page_of(collector) as url:
        collector.send(traces(model_call(attributes=attributes)))
        (trace,) = eventually(lambda: links(url, "trace?"))
        shown = text_of(url + links(url + trace, "trace?")[1])
        assert re.search(
            r'reasoning_to_thinking.*class="removed">[^<]*reasoning.*class="added">[^<]*thinking',
            shown,
            re.DOTALL,
        )
        assert (
            "gen_ai.completion.0.content" in shown,
            "ann@" in shown,
            links(f"{url}?q=ann@", "trace?"),
        ) == (True, False, [])


def test_the_pipeline_page_shows_drops_queues_and_the_last_status(start_collector, backend):
    backend.answer_with(401)
    collector = start_collector(
        "--export", backend.http_url, "--header", "authorization=s3cret", "--only-genai", "--workers", 2
    )
    with page_of(collector) as url:
        collector.send(traces(model_call(), root(new_id())))
        eventually(lambda: "1 dropped with their trace" in text_of(f"{url}pipeline"))
        shown = text_of(f"{url}pipeline")
        assert re.search(r"tail_sampling.*normalize.*otlp_http.*down.*HTTP 401.*1 waiting", shown, re.DOTALL)
        assert "s3cret" not in shown
        collector.kill()
        assert "cannot reach the admin port" in text_of(f"{url}pipeline")
    assert fetch(f"{start_collector().admin_url}/pipelines").status == 401


def test_with_no_service_it_shows_the_data_folders_output(start_collector):
    collector = start_collector()
    collector.send(agent.runs()[1])
    collector.stop()
    with page_of(collector) as url:
        assert eventually(lambda: "rate limit was reached" in text_of(f"{url}?errors=1"))


def test_the_demo_opens_it():
    with serving_page("demo", "--ui") as url:
        assert eventually(lambda: len(links(url, "trace?")) == 6)
