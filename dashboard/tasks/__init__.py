"""One package for each task, `common` for shared code, and the `registry` that lists the tasks."""
