"""Is A really better than B?"""

from dashboard.tasks.compare import compare
from dashboard.ui import evaluation, show

predictions, settings = evaluation(one_model=False)
show(compare(predictions, settings))
