"""Where does it fail, and can its probabilities be trusted?"""

from dashboard.tasks.diagnose import diagnose
from dashboard.ui import evaluation, show

predictions, settings = evaluation()
show(diagnose(predictions, settings))
