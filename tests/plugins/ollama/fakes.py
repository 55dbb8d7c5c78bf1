"""What the tests of both providers put around them."""

from types import SimpleNamespace

from sayso import Effects, ModelSettings, Plugin, SaysoError, hookimpl, render, tool


class Indexed:
    """A plugin whose tools are only named in the prompt."""

    @hookimpl
    def sayso_tools(self):
        async def shout(context, text: str):
            return text.upper()

        async def search_loudly(context, text: str):
            return text.upper()

        return [tool(lambda scope, text: Effects())(it) for it in (shout, search_loudly)]


class Interview:
    """Gives its answers in order. An empty one takes the default."""

    def __init__(self, *answers, **model):
        self.core = SimpleNamespace(model=ModelSettings(**model))
        self.answers = list(answers)
        self.saved = {}
        self.heard = ""

    async def ask(self, key, question, *, default="", check=None):
        self.tell(question)
        while True:
            answer = self.answers.pop(0) or default
            try:
                await check(answer)
            except SaysoError as error:
                self.tell(error.reason)
            else:
                self.saved[key] = answer
                return answer

    def value(self, key):
        return getattr(self.core.model, key.removeprefix("model."))

    def tell(self, words):
        self.heard += f"{words}\n"


async def findings(package, **model):
    """A provider's lines of `sayso doctor`, as `state: text -> fix`."""
    manifest = package.sayso_manifest()
    plugin = Plugin("model", manifest.settings(), SimpleNamespace(model=ModelSettings(**model)), None)
    found = await manifest.check(plugin)
    return [f"{it.state}: {it.text} -> {render(it.fix, 'en')}".removesuffix(" -> ") for it in found]
