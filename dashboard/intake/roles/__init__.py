"""Read and validate the columns once `choosing` has assigned their roles.

Each task has a module of the same name, whose `read` function fills in a draft of the predictions. The other
modules detect structure, such as splits, runs and clusters, or handle missing and duplicate rows.
"""
