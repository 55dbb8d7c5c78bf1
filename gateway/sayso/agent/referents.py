"""Which files and folders a wish is about. Pure. Where its words do not show that, the answer is empty."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePath

from sayso.agent import clauses, matching, spelling
from sayso.agent.guidebook import rule
from sayso.agent.progress import Progress
from sayso.agent.unfolding import Wish

_WITH_EXCEPTIONS = re.compile(
    r"\b(?:except|but|only|older|newer|one|(?<!the )two|first|last|außer|nur|älter\w*)\b"
)
_A_NEW_TEXT = re.compile(r"(?i)\.(?:txt|md|[ct]sv|log|json|ini|conf|toml|ya?ml)$")
_A_NEW_FOLDER = re.compile(
    r"(?i)\b(?:new|neuen?) (?:\w+ )?(?:folder|ordner)|(?:folder|ordner) (?:called|named|namens)"
)
_NO_TEXT = (".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".jpg", ".jpeg", ".png", ".zip")


def is_nameless(path: str) -> bool:
    """Whether its name, like `scan0042.pdf`, says nothing about what it holds."""
    return bool(re.search(rule("nameless"), path.lower()))


def is_text(path: str) -> bool:
    return not path.lower().endswith(_NO_TEXT)


@dataclass(frozen=True)
class Referents:
    """Resolves words such as "it", "the invoices" or "my notes" to paths in the working folder."""

    names: Sequence[str]
    """The paths in the working folder. That of a folder ends with a slash."""
    progress: Progress

    @cached_property
    def files(self) -> list[str]:
        return [it for it in self.names if not it.endswith("/")]

    @cached_property
    def folders(self) -> list[str]:
        return [it.rstrip("/") for it in self.names if it.endswith("/")]

    @cached_property
    def patterns(self) -> list[str]:
        """Glob patterns for each extension in each folder, and for the prefixes that several files share."""
        paths = list(map(PurePath, self.files))
        starts = Counter(str(it.with_name(f"{re.split(r'[^A-Za-z]', it.name)[0]}*")) for it in paths)
        endings = [str(it.with_name(f"*{it.suffix}")) for it in paths if it.suffix]
        deep = [f"**/*{it.suffix}" for it in paths if it.suffix and it.parent.name]
        return list(dict.fromkeys([*endings, *deep, *(it for it, count in starts.items() if count > 1)]))

    def written(self, words: str) -> list[str]:
        """The paths written in `words`. A bare name stands for every file of that name; a missing path is kept."""
        paths = [it for it in spelling.paths_in(words, self.files) if not self._is_an_ending(it)]
        alike = ([it for it in self.files if f"/{it}".lower().endswith(f"/{path}".lower())] for path in paths)
        return [
            it
            for path, its in zip(paths, alike, strict=True)
            for it in ([path] if path in its else its or [path])
        ]

    def families(self, words: str) -> list[str]:
        """The patterns that are meant as a whole, as `invoice*` is by "the invoices"."""
        if _WITH_EXCEPTIONS.search(self.progress.request):
            return []
        meant = [it for it in self.patterns if self._is_a_family(it, words.lower())]
        folders = matching.named(words, self.folders)
        return [it for it in meant if str(PurePath(it).parent) in folders] or meant

    def objects(self, wish: Wish) -> list[str]:
        """What is to be sent, moved, packed or deleted. "It" is the last file that was made, or one named before."""
        words = clauses.subject(wish.words)
        if opened := self._identified:
            return [*self._latest, *opened]
        if re.search(rule("pronoun"), words.lower()):
            earlier = self._before(wish)
            return self._latest or self._spelled_out(earlier) or self._resembling(earlier) or self._recalled
        latest = self._latest if wish.kind == "send" else []
        return self._spelled_out(words) or [*latest, *self._resembling(words)]

    def target(self, wish: Wish) -> list[str]:
        """The text file that is to be written to. Without a preposition, it may have been named before."""
        texts = [it for it in self.files if is_text(it)]
        place = clauses.destination(wish.words)
        # A name such as "seeds to order.txt" reaches back beyond the preposition.
        ends = tuple(PurePath(it).name.lower() for it in spelling.paths_in(place))
        written = [it for it in self.written(wish.words) if it.lower().endswith(ends)]
        written = [it for it in written if it in texts or _A_NEW_TEXT.search(it)]
        if written := written or [
            it for it in self.written(wish.words) if _A_NEW_TEXT.search(it) and it not in texts
        ]:
            return [it if it in texts else self._placed(it, wish) for it in written]
        is_a_row = self.progress.has_attachment or re.search(r"\d", self.progress.words)
        is_any_table = is_a_row and re.search(r"(?i)^\W*$|sheet|table|tabelle|csv", place)
        tables = [it for it in self.progress.files if is_any_table and it.endswith(".csv")]
        if tables and not place.strip() and not self.progress.has_attachment:
            tables = list(self.progress.files)  # A number may go into a list as well.
        recalled = self._recalled if re.search(rule("looking_back"), self.progress.request) else []
        earlier = [] if place else matching.named(self._before(wish), texts)
        return matching.named(place, texts) or tables or earlier or recalled

    def is_for_a_folder(self, wish: Wish) -> bool:
        """Whether the wish puts a file into a folder, as "pop this in receipts" does if no text file has that name."""
        place = clauses.destination(wish.words)
        is_in_a_name = any(
            matching.share_a_word(place, PurePath(it).stem) for it in self.files if is_text(it)
        )
        is_a_list = re.search(r"(?i)list|sheet|table|tabelle|notes?\b|\.\w", place)
        is_a_file = self.progress.has_attachment or set(self.written(clauses.subject(wish.words))) & set(
            self.files
        )
        return bool(is_a_file and self._folder_in(place) and not (is_in_a_name or is_a_list))

    def place_for_attachment(self) -> list[str]:
        """Where to save the attachment, if one existing folder is named. Without a new name, it keeps its own."""
        words = self.progress.words
        names = [it for it in self.written(words) if PurePath(it).suffix and it not in self.files]
        if any("/" in it for it in self.written(words)) or len(names) > 1 or _A_NEW_FOLDER.search(words):
            return []
        has_a_bare_name = not names and re.search(r"(?i)\b(?:as|called|named?|call it|als|nenn\w*)\b", words)
        place = "".join(
            re.split(r"(?i)\b(?:in|into|to|under|with|w|im|unter|bei|zu)\b", words, maxsplit=1)[1:]
        )
        folder = self._folder_in(place.replace(names[0], "") if names else place)
        return [f"{folder}/{names[0] if names else ''}"] if folder and not has_a_bare_name else []

    def _placed(self, name: str, wish: Wish) -> str:
        """A new file goes into the folder that is named beside it, as in "ideas.txt in Thesis"."""
        beside = re.findall(r"(?i)\b(?:in|under|im|unter) (?:the |my |ordner )?(\w+)(?![\w.]\w)", wish.words)
        folders = [it for it in self.folders if PurePath(it).name.lower() in map(str.lower, beside)]
        return f"{folders[0]}/{name}" if len(folders) == 1 and "/" not in name else name

    def _folder_in(self, words: str) -> str:
        """The one folder that the words name, or "". If they name a folder and its subfolder, the subfolder wins."""
        written = re.findall(r"\w+", words.lower())
        names = {it: PurePath(it).name.lower() for it in self.folders}
        said = [it for it, name in names.items() if name in written or matching.share_a_word(words, name)]
        inner = [it for it in said if not any(other.startswith(f"{it}/") for other in said)]
        return inner[0] if len(inner) == 1 else ""

    @property
    def _recalled(self) -> list[str]:
        return [it for it in self.written(" ".join(self.progress.memories)) if it in self.files]

    @property
    def _identified(self) -> list[str]:
        """A file such as `scan0042.pdf` that had to be read, and has turned out to be the one."""
        read = [it for it in self.progress.fitting_reads if it in self.files]
        return [it for it in read if is_nameless(it)]

    def _before(self, wish: Wish) -> str:
        return self.progress.words.partition(wish.words)[0]

    def _spelled_out(self, words: str) -> list[str]:
        written = self.written(words)
        present = [it for it in written if it in self.files]
        return [*self.families(words), *(present or written)]

    @property
    def _latest(self) -> list[str]:
        """What the last call has made or changed."""
        for call in reversed([it for it in self.progress.made if it.name in rule("changing")]):
            place = PurePath(str(call.arguments.get("target") or call.arguments.get("path")))
            inside = place / PurePath(str(call.arguments.get("source"))).name
            if found := [it for it in map(str, (inside, place)) if it in (*self.files, *self.folders)]:
                return found[:1]
        return []

    def _resembling(self, words: str) -> list[str]:
        """The paths whose name, extension or folder is in the words. A loose match adds the files that came along."""
        folders, said = matching.named(words, self.folders), re.findall(r"\w+", words.lower())
        names = dict.fromkeys(self.files, "")
        others = [
            it for it in said if not any(matching.share_a_word(it, PurePath(its).name) for its in folders)
        ]
        files, by_other_words = (list(matching.scores(it, names)) for it in (words, " ".join(others)))
        if folders and not by_other_words and re.search(rule("whole_folder"), words.lower()):
            return (
                folders
                if re.search("folder|ordner", words.lower())
                else [*folders, *matching.named(words, names)]
            )
        inside = [it for it in self.files if str(PurePath(it).parent) in folders]
        if both := [it for it in by_other_words if it in inside]:
            return [*both, *matching.named(" ".join(others), self.files)]
        by_ending = [it for it in self.files if PurePath(it).suffix[1:] in said]
        found = [*folders, *files, *inside]
        return [*found, *by_ending, *self.progress.files, *self.progress.unread] if found else by_ending

    def _is_an_ending(self, path: str) -> bool:
        return path not in self.files and any(PurePath(it).suffix == path for it in self.files)

    def _is_a_family(self, pattern: str, words: str) -> bool:
        word = PurePath(pattern).name.strip("*.").lower()
        ways = [rf"\b{re.escape(word)}(?:s|en|[ -]files|-?dateien)", rf"(?<!\S)\.{re.escape(word)}"]
        ways += [rf"\b(?:{others})"] if (others := rule("families").get(word)) else []
        is_named = len(word) > 2 and re.search(rf"(?:{'|'.join(ways)})\b", words)
        return bool(is_named) and sum(fnmatchcase(it, pattern) for it in self.files) > 1
