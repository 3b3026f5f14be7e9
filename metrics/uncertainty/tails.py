"""To be deleted once nothing imports it: use `distributions`."""

from metrics.uncertainty.distributions import binomial_p_value as binomial_tail
from metrics.uncertainty.distributions import fisher_p_value as fisher_tail
from metrics.uncertainty.distributions import t_critical
from metrics.uncertainty.distributions import t_p_value as t_tails

__all__ = ["binomial_tail", "fisher_tail", "t_critical", "t_tails"]
