"""How good is this model?"""

from dashboard.tasks import task_of
from dashboard.ui import evaluation, show

predictions, settings = evaluation()
show(task_of(predictions).explore(predictions, settings))
