"""Whether this process has had to compile a kernel, for those that ask without importing numba."""

import threading

HAS_BEGUN = threading.Event()
