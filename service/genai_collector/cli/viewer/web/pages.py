"""Turns a request's path into a page."""

import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2
from aiohttp import web

from ....config.errors import UserError
from .. import formats
from ..index import Index, Query
from ..loading import FileLoader, Follower
from . import filters
from .pipeline import PipelineView

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# The one page that may load from elsewhere. It has no script, and nothing of a trace but one URL.
_MEDIA_POLICY = (
    "default-src 'none'; style-src 'self'; img-src http: https:; media-src http: https:; "
    "frame-ancestors 'self'"
)
_STATIC = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
_PAGE_SIZE = 100
# A longer search goes on with the page's next refresh.
_SEARCH_SECONDS = 0.5


class Pages:
    def __init__(self, index: Index, loader: FileLoader, follower: Follower | None) -> None:
        self._index, self._loader, self._follower = index, loader, follower
        self._pipeline = follower and PipelineView(follower.service)
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(filters.FILTERS)
        self._templates.globals.update(loader=loader, follower=follower)

    async def answer(self, path: str, query: Mapping[str, str]) -> web.Response:
        if self._follower:
            self._follower.note_visit()
        if path in _STATIC:
            return web.Response(
                body=(files(__package__) / "static" / path).read_bytes(),
                content_type=_STATIC[path],
                charset="utf-8",
            )
        if not path:
            return self._list(query)
        if path == "trace":
            return self._trace(query)
        if path == "pipeline" and self._pipeline:
            try:
                return self._page("pipeline.html", view=await self._pipeline.refreshed(), problem="")
            except UserError as error:
                return self._page("pipeline.html", view=None, problem=str(error))
        if path == "media" and filters.is_remote(url := query.get("url", "")):
            response = self._page("media.html", url=url, kind=query.get("kind", ""))
            response.headers["Content-Security-Policy"] = _MEDIA_POLICY
            return response
        return self._page("missing.html", 404, what="page")

    def _page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        html = self._templates.get_template(template).render(values)
        return web.Response(
            status=status, body=html.encode(errors="replace"), content_type="text/html", charset="utf-8"
        )

    def _list(self, given: Mapping[str, str]) -> web.Response:
        form = {name: given.get(name, "").strip() for name in ("q", "service", "model", "errors", "since")}
        try:
            since, problem = formats.parse_since(form["since"]) if form["since"] else 0, ""
        except ValueError as error:
            since, problem = 0, f"Since: {error}."
        query = Query(form["service"], form["model"], "", bool(form["errors"]), since, form["q"])
        is_searched = not query.text or self._index.search(query.text, _SEARCH_SECONDS)
        skip = int(given["skip"]) if re.fullmatch(r"[0-9]{1,9}", given.get("skip", "")) else 0
        found = self._index.traces(query, _PAGE_SIZE + 1, skip)
        chosen = {name: value for name, value in form.items() if value}
        return self._page(
            "traces.html",
            traces=found[:_PAGE_SIZE],
            form=form,
            problem=problem,
            choices={
                kind: sorted(values | {form[kind]} - {""}) for kind, values in self._index.choices.items()
            },
            is_filtered=bool(chosen),
            is_searched=is_searched,
            newer=skip and f"?{urlencode(chosen | {'skip': max(skip - _PAGE_SIZE, 0)})}",
            older=len(found) > _PAGE_SIZE and f"?{urlencode(chosen | {'skip': skip + _PAGE_SIZE})}",
        )

    def _trace(self, query: Mapping[str, str]) -> web.Response:
        trace, is_whole = self._index.trace(query.get("id", ""))
        if not trace.steps:
            return self._page("missing.html", 404, what="trace")
        chosen = next((step for step in trace.steps if step.span_id == query.get("span")), None)
        return self._page("trace.html", trace=trace, is_whole=is_whole, chosen=chosen)
