"""Is A really better than B?"""

from dashboard.tasks.compare import compare
from dashboard.ui import evaluation, inputs, show

predictions, settings = evaluation(one_model=False)
show(compare(predictions, settings))
if len(predictions.models) == 1:
    inputs.second_file()
