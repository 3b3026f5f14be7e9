"""Which column is what. `detection` settles the truth, then the task, then that task's predictions.

Each task has a module of its name: `outputs` finds its predictions on a sample, and `read` reads them all.
"""
