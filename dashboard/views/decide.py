"""Which threshold should we use?"""

from dashboard.tasks.decide import decide
from dashboard.ui import evaluation, show

predictions, settings = evaluation()
show(decide(predictions, settings))
