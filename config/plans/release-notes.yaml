# The first two steps run side by side and need no model. The third is an agent's, and gets both results.
title: Release notes
steps:
  - {id: log, task: List the changes, run: git log --oneline -30}
  - {id: tests, task: Run the tests, run: npm test, depends_on: [], retries: 1}
  - {id: notes, task: Write NOTES.md from both results, depends_on: [log, tests]}
