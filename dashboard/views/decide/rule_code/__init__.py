"""The decision rule as SQL and Python that flag the same rows as the app. docs/export.md describes it."""
