"""A folder for each task, `common` for what several share, and the `registry` that lists them."""
