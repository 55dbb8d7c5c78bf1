"""Sayso with one guarantee broken on purpose, to show that the soak notices: `sabotage.py FAULT run ...`"""

import sys

from sayso.chat import answers, runner
from sayso.cli import main
from sayso.gate import approval


def at_each_start(sql):
    resume = runner.resume
    runner.resume = lambda db: (db.run(sql), resume(db))


def repeat_interrupted_calls():
    at_each_start("UPDATE calls SET state = 'asking' WHERE state = 'started'")
    approval.fingerprint = lambda *_: ""  # It would notice the first run's file, and ask again.


FAULTS = {
    "keeps its queue in memory": lambda: at_each_start("UPDATE inbox SET lane = NULL"),
    "forgets what it has sent": lambda: at_each_start(
        "UPDATE parts SET state = 'waiting' WHERE id > (SELECT max(id) - 20 FROM parts)"
    ),
    "repeats interrupted calls": repeat_interrupted_calls,
    "takes any answer as a yes": lambda: setattr(answers, "_choice", lambda *_: "approve"),
    "edits its audit log": lambda: at_each_start("UPDATE audit SET outcome = 'edited' WHERE number = 1"),
}

if __name__ == "__main__":
    FAULTS[sys.argv.pop(1)]()
    main()
