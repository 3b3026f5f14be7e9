"""The Present page. Each task has a module of its name here, with its `story`."""

from dashboard.tasks.present.controls import present
from dashboard.tasks.present.page import Presentation, story_panel

__all__ = ["Presentation", "present", "story_panel"]
