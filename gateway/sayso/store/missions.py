"""Plans that are proposed or running."""

from sayso.api.views import MissionView
from sayso.store.db import Db


def views(db: Db) -> list[MissionView]:
    return []


def is_under_way(db: Db, origin: int) -> bool:
    sql = """SELECT 1 FROM missions JOIN conversations ON conversations.id = conversation
        WHERE state = 'running' AND parent = ?"""
    return bool(db.value(sql, origin))
