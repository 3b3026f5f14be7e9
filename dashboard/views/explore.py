"""How good is this model?"""

from dashboard.tasks.explore import explore
from dashboard.ui import evaluation, show

predictions, settings = evaluation()
show(explore(predictions, settings))
