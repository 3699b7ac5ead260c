"""Runs pytest under LeakSanitizer, which is told to overlook what importing NumPy leaks."""

import ctypes
import importlib
import sys

runtime = ctypes.CDLL(None)
runtime["__lsan_disable"]()
importlib.import_module("numpy.testing")
importlib.import_module("numpy.random")
runtime["__lsan_enable"]()
sys.exit(importlib.import_module("pytest").main())
