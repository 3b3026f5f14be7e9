"""One module per task. `outputs` finds a truth's predictions on the sample; `read` reads them in full."""
