"""A data folder as one zip file, and back."""

import shutil
import sqlite3
import time
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sayso.api.errors import SaysoError
from sayso.store import erasing, migrate
from sayso.store.attachments import MEDIA_FOLDER
from sayso.store.db import RESTORED_AT, Db
from sayso.store.missions import IS_UNFINISHED
from sayso.store.store import FILE_NAME
from sayso.wording import say

FOLDERS = (MEDIA_FOLDER, "checkpoints")


def create(db: Db, folder: Path, target: Path) -> None:
    """The database is copied first. Files never change once it names them, so the whole is consistent."""
    with TemporaryDirectory(dir=target.parent, prefix=".sayso-") as scratch:
        migrate.copy(db, database := Path(scratch, FILE_NAME))
        (draft := Path(scratch, "backup.zip")).touch(mode=0o600)
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.write(database, FILE_NAME)
            for file in (file for name in FOLDERS for file in (folder / name).glob("*")):
                with suppress(FileNotFoundError):
                    archive.write(file, file.relative_to(folder))
        draft.replace(target)


def restore(source: Path, folder: Path) -> Path | None:
    """Call it under the folder's lock. Returns where the database that it replaced has gone."""
    with TemporaryDirectory(dir=folder, prefix=".restore-") as name:
        scratch = Path(name)
        try:
            with zipfile.ZipFile(source) as archive:
                archive.getinfo(FILE_NAME)
                archive.extractall(scratch)
            _make_safe(scratch)
        except (zipfile.BadZipFile, KeyError, sqlite3.Error) as error:
            raise SaysoError(say("not_a_backup", file=source, error=error)) from None
        for file in (file for name in FOLDERS for file in (scratch / name).glob("*")):
            (folder / file.parent.name).mkdir(exist_ok=True)
            file.replace(folder / file.parent.name / file.name)
        aside = folder / "backups" / f"before-restore-{time.strftime('%Y%m%d-%H%M%S')}"
        for file in list(folder.glob(f"{FILE_NAME}*")):
            aside.mkdir(parents=True, exist_ok=True)
            shutil.move(file, aside / file.name)
        (scratch / FILE_NAME).chmod(0o600)
        (scratch / FILE_NAME).replace(folder / FILE_NAME)
    return aside if aside.exists() else None


def _make_safe(scratch: Path) -> None:
    """Whatever was unfinished in the copy may have been finished since, so none of it may run."""
    db = Db(scratch / FILE_NAME)
    with closing(db.connection):
        if (verdict := db.value("PRAGMA integrity_check(1)")) != "ok":
            raise sqlite3.DatabaseError(verdict)
        migrate.migrate(db, migrate.CORE, migrate.core_scripts(), scratch / "backups")
        db.run("BEGIN")
        for conversation in db.column("SELECT id FROM conversations"):
            erasing.end_work(db, conversation)
        db.run(f"UPDATE missions SET state = 'cancelled' WHERE {IS_UNFINISHED}")
        db.run("UPDATE outbox SET laid_out = 1")
        db.run("DELETE FROM parts WHERE state = 'waiting'")
        db.run("DELETE FROM invitations")
        db.note(RESTORED_AT, time.time())
        db.run("COMMIT")
