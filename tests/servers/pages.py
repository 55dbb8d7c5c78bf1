"""A web site on loopback that serves what a test gives it, and notes whatever reaches it."""

import asyncio

from aiohttp import web


class Site:
    """Use it with `async with`. A page is HTML, or an aiohttp handler."""

    def __init__(self):
        self.pages = {}
        self.requests = []
        """Each as `METHOD /path?query`."""
        self.forms = []

    async def __aenter__(self):
        self._runner = web.ServerRunner(
            web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def serve(self, path, page):
        """Returns the page's address."""
        self.pages[path] = page
        return self.url + path

    async def _handle(self, request):
        self.requests.append(f"{request.method} {request.path_qs}")
        if request.method == "POST":
            self.forms.append(dict(await request.post()))
        if (page := self.pages.get(request.path)) is None:
            return web.Response(status=404)
        return (
            web.Response(text=page, content_type="text/html")
            if isinstance(page, str)
            else await page(request)
        )


def answer(body=b"", content_type="text/html", status=200, **headers):
    async def handle(request):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return web.Response(body=body, status=status, headers={"Content-Type": content_type, **named})

    return handle


def redirect(location, status=302):
    return answer(status=status, Location=location)


async def trickle(request):
    """An answer that never ends."""
    response = web.StreamResponse(headers={"Content-Type": "text/html"})
    await response.prepare(request)
    while True:
        await response.write(b" ")
        await asyncio.sleep(0.05)


def searxng(*results, **more):
    """SearXNG's /search, which gives JSON only when it is asked to."""

    async def handle(request):
        if request.query.get("format") != "json" or not request.query.get("q"):
            return web.Response(text="<html>SearXNG</html>", content_type="text/html")
        return web.json_response({"query": request.query["q"], "results": results, "answers": [], **more})

    return handle
