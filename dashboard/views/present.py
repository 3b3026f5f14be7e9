"""What do I show the people who sign off?"""

from functools import partial

from dashboard.report import report
from dashboard.tasks.present import present
from dashboard.ui import evaluation, show

predictions, settings = evaluation(metrics=False)
show(present(predictions, settings, partial(report, predictions, settings)))
