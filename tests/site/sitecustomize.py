"""Python runs this in every process that a test starts, of which there are hundreds.

A quarter of the time that importing torch or Airflow takes goes to looking for garbage, there and at exit.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
