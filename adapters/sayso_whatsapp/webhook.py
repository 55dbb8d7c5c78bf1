"""The HTTP endpoint that Meta calls. pywa's own answers 200 before anything is stored."""

import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from sayso import Endpoint, serving
from sayso_whatsapp.graph import Graph
from sayso_whatsapp.settings import PATH

log = logging.getLogger(__name__)

LARGEST_BODY = 4 * 1024 * 1024  # Meta sends 3 MB at most.

Store = Callable[[object], Awaitable[None]]


@asynccontextmanager
async def listening(listen: str, graph: Graph, store: Store | None = None) -> AsyncIterator[None]:
    """Serve the webhook for the length of the block. Without `store`, it only answers the challenge."""

    async def challenge(request: web.Request) -> web.Response:
        mode, token = request.query.get("hub.mode"), request.query.get("hub.verify_token")
        if mode != "subscribe" or not await graph.passes_challenge(token):
            raise web.HTTPForbidden
        return web.Response(text=request.query.get("hub.challenge", ""))

    async def receive(request: web.Request) -> web.Response:
        body = await _signed_body(request, graph)
        if not store:
            raise web.HTTPServiceUnavailable
        try:
            await store(body)
        except Exception as error:
            log.warning("A webhook could not be stored, so Meta will repeat it.", exc_info=error)
            raise web.HTTPServiceUnavailable from None
        return web.Response(text="ok")

    app = web.Application(client_max_size=LARGEST_BODY)
    app.add_routes([web.get(PATH, challenge), web.post(PATH, receive)])
    async with serving(app, Endpoint.parse(listen), "adapters.whatsapp.listen"):
        yield


async def _signed_body(request: web.Request, graph: Graph) -> object:
    if (size := request.content_length or 0) > LARGEST_BODY:
        raise web.HTTPRequestEntityTooLarge(LARGEST_BODY, size)
    if not (signature := request.headers.get("X-Hub-Signature-256")):
        raise web.HTTPUnauthorized
    body = await request.read()
    if not await graph.is_signed(body, signature):
        log.warning(
            "Refused a webhook with a wrong signature. If Meta sent it, check adapters.whatsapp.app_secret."
        )
        raise web.HTTPForbidden
    try:
        return json.loads(body)
    except ValueError:
        raise web.HTTPBadRequest from None
