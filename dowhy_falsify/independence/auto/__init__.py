"""The default test, for numeric, categorical and mixed columns, in three steps.

The `regression` takes the conditioning set out of each variable. Its `features` are a few bounded functions
of what is left. Their products sum to about zero under independence, and the `variance` says how near.
"""

from dowhy_falsify.independence.auto.residuals import Residuals, residuals
from dowhy_falsify.independence.auto.statements import AutoTest

__all__ = ["AutoTest", "Residuals", "residuals"]
