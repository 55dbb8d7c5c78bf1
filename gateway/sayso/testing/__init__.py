"""For plugin authors: a gateway in the test's own process, a scripted model, and the adapter conformance suite.

It needs the extra `sayso[testing]`.
"""

import pytest

pytest.register_assert_rewrite("sayso.testing.conformance")

from sayso.testing.conformance import AdapterConformance  # noqa: E402
from sayso.testing.driver import Driver, eventually  # noqa: E402
from sayso.testing.gateway import Gateway, User  # noqa: E402
from sayso.testing.memory import MemoryAdapter  # noqa: E402
from sayso.testing.model import ScriptedModel, call  # noqa: E402

__all__ = [
    "AdapterConformance",
    "Driver",
    "Gateway",
    "MemoryAdapter",
    "ScriptedModel",
    "User",
    "call",
    "eventually",
]
