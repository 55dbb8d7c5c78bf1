# Only commands that read, so this runs in any folder, without a model and without a question.
title: Survey the workspace
steps:
  - {id: size, task: Measure it, run: du -sh .}
  - {id: files, task: Count the files, run: find . -type f | wc -l, depends_on: []}
  - {id: newest, task: Show what changed last, run: ls -lt | head -6, depends_on: []}
