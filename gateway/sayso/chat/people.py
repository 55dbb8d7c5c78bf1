"""Who is allowed in, and as what. Everyone else is a stranger."""

from collections.abc import Container, Mapping
from dataclasses import replace

from sayso.api.errors import ConfigError
from sayso.api.messages import Address, Person, Role
from sayso.api.settings import AdapterSettings
from sayso.api.tools import Files, Scope
from sayso.config import Config
from sayso.store import Db, conversations, members
from sayso.store.conversations import Conversation
from sayso.wording import choose_language, say


class People:
    """Tells who is behind an account, and in which role, from the config and from those who have paired."""

    def __init__(self, config: Config, adapters: Mapping[str, AdapterSettings], files: Files) -> None:
        self._files = files
        self._config = config
        self.listed: dict[str, Role] = {}
        """The accounts in the config, as `platform:id`."""
        self._roles: dict[str, Role] = {}
        self._names: dict[str, str] = {}
        for platform, settings in adapters.items():
            self.listed |= {f"{platform}:{it}": "guest" for it in settings.guests}
            self.listed |= {f"{platform}:{it}": "user" for it in settings.allow}
            if settings.allow and not any(person.role == "owner" for person in config.people.values()):
                self.listed[f"{platform}:{settings.allow[0]}"] = "owner"
        for name, person in config.people.items():
            for written in person.accounts:
                platform, _, account = written.partition(":")
                try:
                    account = f"{platform}:{adapters.get(platform, AdapterSettings).account(account)}"
                except ValueError as error:
                    raise ConfigError(f"people.{name}.accounts: {error}") from None
                if self._names.setdefault(account, name) != name:
                    raise ConfigError(
                        say("account_twice", account=written, first=self._names[account], second=name)
                    )
                self.listed[account] = person.role or self.listed.get(account, "user")
            roles = {self.listed[account] for account, its in self._names.items() if its == name}
            self._roles[name] = "guest" if "guest" in roles else "owner" if "owner" in roles else "user"

    def at(self, db: Db, address: Address) -> Person | None:
        """The person who writes from this address, or None for a stranger."""
        config, sender = self._config, address.sender
        aliases = sender.aliases or members.last_aliases(db, f"{address.platform}:{sender.id}")
        accounts = [f"{address.platform}:{it}" for it in (sender.id, *aliases)]
        if name := next(filter(None, map(self._names.get, accounts)), None):
            named = config.people[name]
            language = choose_language(named.language or config.language, sender.language)
            return Person(name, self._roles[name], language, named.timezone or config.timezone)
        role = next(filter(None, map(self.listed.get, accounts)), None)
        if not role and (member := members.get(db, accounts[0])):
            role = member.role
        language = choose_language(config.language, sender.language)
        return Person(accounts[0], role, language, config.timezone) if role else None

    def owners(self, db: Db, platforms: Container[str]) -> list[Conversation]:
        """The private chats in which an owner has written on one of these platforms, the latest first."""
        there = [it for it in conversations.private(db) if it.platform in platforms]
        return [it for it in there if (person := self.at(db, it.address)) and person.role == "owner"]

    def name_of(self, account: str) -> str:
        """The name that `[people]` gives an account, or else the account itself."""
        return self._names.get(account, account)

    def scope_at(self, db: Db, address: Address) -> Scope | None:
        """The scope of the foreground conversation at an address. If there is none yet, its `conversation` is 0."""
        if not (person := self.at(db, address)):
            return None
        if (found := conversations.find(db, address, person.id)) and (scope := self.scope(db, found)):
            return replace(scope, address=address, person=person)  # Their language may have changed.
        return Scope(address, person, 0, self._config.workspace, self._files)

    def scope(self, db: Db, conversation: Conversation) -> Scope | None:
        """Who a conversation is with and where it works, as tools see it. None if the person has lost access."""
        if not (person := self.at(db, conversation.address)):
            return None
        picked = conversation.project if conversation.project in self._config.roots else None
        folder = picked or self._config.workspace
        return Scope(
            conversation.address,
            person,
            conversation.id,
            folder,
            self._files,
            conversation.background,
            conversation.epoch,
        )
