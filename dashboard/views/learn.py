"""The index of the lessons."""

from dashboard.lessons.kit.index import index_blocks
from dashboard.ui import show

show(index_blocks())
