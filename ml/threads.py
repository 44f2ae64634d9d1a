"""Keeping two pools of threads from fighting over the cores."""

import scipy.linalg  # noqa: F401  (loads SciPy's own copy of the library, so that it is found)
from threadpoolctl import ThreadpoolController

one_blas_thread = ThreadpoolController().select(internal_api="openblas").wrap(limits=1)
"""A decorator. NumPy's products here are small, and its idle threads spin while torch's wait for a core."""
