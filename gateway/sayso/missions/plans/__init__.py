"""Reads a plan in any of its three formats, and checks it. Pure."""

from sayso.missions.plans.formats import check, check_bytes
from sayso.missions.plans.plan import LARGEST, Plan

__all__ = ["LARGEST", "Plan", "check", "check_bytes"]
