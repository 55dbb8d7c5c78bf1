"""A workspace and someone who has the model call tools in it."""

from dataclasses import dataclass

from sayso.testing import User, call

AS_SAVED = [("utf_8", "\n"), ("utf_8", "\r\n"), ("utf_8_sig", "\r\n"), ("utf_16", "\r\n"), ("cp1252", "\r\n")]


@dataclass(frozen=True)
class Desk:
    user: User

    def __truediv__(self, name):
        return self.user.gateway.workspace / name

    def put(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def state(self):
        """Everything in the workspace, with content and permissions."""
        top = self / ""
        return {
            str(it.relative_to(top)): (it.read_bytes(), it.stat().st_mode) if it.is_file() else None
            for it in top.rglob("*")
        }

    async def use(self, tool, /, **arguments):
        """The result of a call that must not ask."""
        result = await self.user.have_called(call(tool, **arguments))
        assert "Approval required" not in result
        return result.removeprefix("Error: ")

    async def ask(self, tool, /, **arguments):
        """The request of a call that must ask."""
        before = self.state()
        assert "Approval required" in await self.user.have_called(call(tool, **arguments))
        assert self.state() == before
        return self.user.request.text

    async def approve(self):
        await self.user.say(f"/approve {self.user.request.code}")
        return self.user.gateway.model.last.partition("\n")[2].rpartition("\n")[0]

    async def use_approved(self, tool, /, **arguments):
        await self.ask(tool, **arguments)
        return await self.approve()
