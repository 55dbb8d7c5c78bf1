"""The routes, and what each asks of a request."""

import asyncio
import secrets
from dataclasses import dataclass, field
from urllib.parse import quote

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from sayso import Host, Inbox, Incoming, Person, Press, SaysoError, Words, first_of, render
from sayso_web import assets, form, guard, lists, metrics
from sayso_web.access import SIGN_IN_LIFETIME, Access, SignIn
from sayso_web.feed import Feed
from sayso_web.room import Room
from sayso_web.settings import WebSettings, say
from sayso_web.uploads import TooLarge
from sayso_web.views import AuditFilter, MissionFilter, Views, audited, last_day, start_of_last_day

KEY_HEADER = "X-Sayso-Key"
PROTOCOL = "sayso"
"""A WebSocket cannot set a header, so the page offers its key as a second protocol after this one."""


class Answer(BaseModel):
    id: str = Field(min_length=1, max_length=form.LONGEST_ID)
    code: str = Field(max_length=64)
    choice: str = Field(max_length=64)


class Order(BaseModel):
    """The command behind a button that was pressed."""

    id: str = Field(min_length=1, max_length=form.LONGEST_ID)
    command: str


class Leaving(BaseModel):
    """A request to sign out."""

    ticket: str = Field(min_length=1)


@dataclass(frozen=True)
class Server:
    settings: WebSettings
    access: Access
    room: Room
    host: Host
    inbox: Inbox
    _sockets: set[web.WebSocketResponse] = field(default_factory=set)
    _stopping: asyncio.Event = field(default_factory=asyncio.Event)

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard])
        app.on_response_prepare.append(_add_headers)
        app.on_shutdown.append(self._close_sockets)
        app.add_routes(
            [
                web.get("/", self._index),
                web.get("/static/{name}", _static),
                web.get("/wording", self._wording),
                web.get("/login", self._login, allow_head=False),
                web.post("/logout", self._logout),
                web.get("/healthz", self._healthz),
                web.get("/metrics", self._metrics),
                web.get("/files/{id}", self._file),
                web.get("/api/session", self._session),
                web.delete("/api/session", self._sign_out),
                web.get("/api/feed", self._feed),
                web.post("/api/messages", self._message),
                web.post("/api/answers", self._answer),
                web.post("/api/orders", self._order),
                web.get("/api/missions", self._missions),
                web.get("/api/items", self._items),
                web.get("/api/traffic", self._traffic),
                web.get("/api/audit", self._audit),
                web.get("/api/audit-index", self._audit_index),
            ]
        )
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not guard.is_own_host(self.settings, host):
            return self._refuse(request, 403, say("wrong_host"))
        needs_origin = request.method not in ("GET", "HEAD") or "Upgrade" in request.headers
        if (origin or needs_origin) and not guard.is_own_origin(self.settings, origin or "", host):
            return self._refuse(request, 403, say("wrong_origin"))
        if request.match_info.get_info().get("path", "").startswith("/api/"):
            if not self._is_admitted(request):
                return self._refuse(request, 401, say("not_signed_in"))
            if self._person(request).role == "guest":
                return self._refuse(request, 403, say("is_guest", account=self.settings.allow[0]))
        try:
            return await handler(request)
        except ValidationError as error:
            name = ".".join(map(str, error.errors()[0]["loc"])) or "JSON"
            return self._refuse(request, 400, say("bad_field", name=name))
        except SaysoError as error:
            return self._refuse(request, 413 if isinstance(error, TooLarge) else 400, error.reason)
        except OSError as error:
            return self._refuse(request, 503, say("cannot_store", reason=error.strerror))

    # Open to anyone who passes the Host and Origin checks

    async def _index(self, request: web.Request) -> web.StreamResponse:
        """The page holds no data, and without a sign-in it says how to get one."""
        return assets.response("index.html", 200 if self.access.knows(self._cookie(request)) else 401)

    async def _wording(self, request: web.Request) -> web.Response:
        language = self._person(request).language
        return _json({"language": language, "words": assets.words(language)})

    async def _login(self, request: web.Request) -> web.Response:
        if not (sign_in := self.access.redeem(request.query.get("token", ""))):
            return assets.response("index.html", 401)
        self.access.sign_out(self._cookie(request))  # The new cookie takes this one's place.
        response = web.Response(status=303, headers={"Location": f"/#key={sign_in.key}"})
        response.set_cookie(
            self._cookie_name,
            sign_in.cookie,
            max_age=SIGN_IN_LIFETIME,
            httponly=True,
            samesite="Strict",
            secure=self.settings.base_url.startswith("https:"),
        )
        return response

    async def _logout(self, request: web.Request) -> web.Response:
        self.access.cancel(Leaving.model_validate_json(await request.read()).ticket)
        self.room.changed()
        return web.Response(status=204)

    async def _healthz(self, request: web.Request) -> web.Response:
        if any(it.problem for it in self.host.status().health):
            return web.Response(status=503, text="degraded\n")
        return web.Response(text="ok\n")

    # With the cookie

    async def _metrics(self, request: web.Request) -> web.Response:
        if not (self._has_metrics_token(request) or self.access.knows(self._cookie(request))):
            return self._refuse(request, 401, say("needs_metrics_token"))
        day = await asyncio.to_thread(self.host.traffic, start_of_last_day())
        text = metrics.exposition(self.host.status(), day, audited(self.host))
        return web.Response(body=text.encode(), headers={"Content-Type": metrics.CONTENT_TYPE})

    async def _file(self, request: web.Request) -> web.StreamResponse:
        """A link cannot carry the key. The file's random id, which only the feed tells, stands in for it."""
        if not self.access.knows(self._cookie(request)):
            return self._refuse(request, 401, say("not_signed_in"))
        if not (offer := self.room.history.offer(request.match_info["id"])):
            return self._refuse(request, 404, say("entry_gone"))
        headers = {
            "Content-Type": offer.picture or "application/octet-stream",
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(offer.name, safe='')}",
        }
        return web.FileResponse(self.room.history.folder / offer.id, headers=headers)

    # With the cookie and the key

    async def _session(self, request: web.Request) -> web.Response:
        person = self._person(request)
        return _json(
            {
                "person": person,
                "ticket": self._sign_in(request).ticket,
                "account": self.settings.allow[0],
                "commands": self.inbox.commands(person.language),
                "lists": self.host.lists(),
                "max_megabytes": self.settings.max_megabytes,
                "max_files": form.MOST_FILES,
            }
        )

    async def _sign_out(self, request: web.Request) -> web.Response:
        self.access.sign_out(self._cookie(request))
        self.room.changed()
        response = web.Response(status=204)
        response.del_cookie(self._cookie_name)
        return response

    async def _feed(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            protocols=[PROTOCOL], heartbeat=30, timeout=0.5, max_msg_size=1024, compress=False
        )
        await socket.prepare(request)
        self._sockets.add(socket)
        try:  # A connection that came in at the last moment is not among those that aiohttp ends.
            feed = Feed(self.room, self._views(request))
            await first_of(feed.serve(socket, lambda: self._is_admitted(request)), self._stopping.wait())
        finally:
            self._sockets.remove(socket)
        return socket

    async def _message(self, request: web.Request) -> web.Response:
        written = await form.read_message(request, self.room.uploads)
        try:
            await self.room.receive(self.inbox, self._views(request).address, written)
        except SaysoError as error:
            return self._refuse(request, 503, error.reason)
        self.inbox.alive()
        return web.Response(status=204)

    async def _answer(self, request: web.Request) -> web.Response:
        answer, here = Answer.model_validate_json(await request.read()), self._views(request).address
        press = Press(answer.code, answer.choice)
        try:
            await self.inbox.accept([Incoming(f"press-{answer.id}", here.chat, here.sender, press=press)])
        except SaysoError as error:
            return self._refuse(request, 503, error.reason)
        return web.Response(status=204)

    async def _order(self, request: web.Request) -> web.Response:
        order = Order.model_validate_json(await request.read())
        await self.host.order(order.id, self._views(request).address, order.command)
        return web.Response(status=204)

    async def _missions(self, request: web.Request) -> web.Response:
        wanted = MissionFilter.model_validate(dict(request.query))
        return _json(await asyncio.to_thread(self._views(request).missions, wanted.finished))

    async def _items(self, request: web.Request) -> web.Response:
        wanted, views = lists.Wanted.model_validate(dict(request.query)), self._views(request)
        language = views.person.language
        return _json(await asyncio.to_thread(lists.listing, self.host, views.address, language, wanted))

    async def _traffic(self, request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(last_day, self.host))

    async def _audit(self, request: web.Request) -> web.Response:
        wanted = AuditFilter.model_validate({name: it for name, it in request.query.items() if it})
        return _json(await asyncio.to_thread(self._views(request).audit, wanted))

    async def _audit_index(self, request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(self._views(request).audit_index))

    # Who is asking

    @property
    def _cookie_name(self) -> str:
        return f"sayso-{self.settings.endpoint.port}"

    def _cookie(self, request: web.Request) -> str:
        return request.cookies.get(self._cookie_name, "")

    def _sign_in(self, request: web.Request) -> SignIn:
        offered = request.headers.get("Sec-WebSocket-Protocol", "").removeprefix(f"{PROTOCOL},").strip()
        return SignIn(self._cookie(request), request.headers.get(KEY_HEADER, offered))

    def _is_admitted(self, request: web.Request) -> bool:
        return self.access.admits(self._sign_in(request))

    def _has_metrics_token(self, request: web.Request) -> bool:
        if not (token := self.settings.metrics_token):
            return False
        given = request.headers.get("Authorization", "").encode(errors="replace")
        return secrets.compare_digest(given, f"Bearer {token.get_secret_value()}".encode())

    def _views(self, request: web.Request) -> Views:
        address = self.room.address(request.headers.get("Accept-Language", "")[:2])
        person = self.host.person(address)
        assert person, "the settings always allow the page's account"
        return Views(self.host, address, person)

    def _person(self, request: web.Request) -> Person:
        return self._views(request).person

    def _refuse(self, request: web.Request, status: int, why: Words) -> web.Response:
        return web.Response(status=status, text=render(why, self._person(request).language))

    async def _close_sockets(self, _: web.Application) -> None:
        await asyncio.gather(*(it.close(code=WSCloseCode.GOING_AWAY, drain=False) for it in self._sockets))
        self._stopping.set()


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(guard.HEADERS)


async def _static(request: web.Request) -> web.Response:
    return assets.response(request.match_info["name"])


def _json(value: object) -> web.Response:
    return web.Response(body=to_json(value), content_type="application/json")
