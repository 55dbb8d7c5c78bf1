"""The one door: classify, approve, confine, run, record."""
