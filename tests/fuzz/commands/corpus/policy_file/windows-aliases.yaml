---
hidden-paths: &list
  - "a\tb"
projects:
  /app:
    protected-paths: *list
    limits: {memory: 1.5 GiB, pids: none}
