"""Keeping Python's garbage collector off the modules, which are most of the heap and never garbage.

Walking them would slow each start by a tenth, and stall the console. Only the command does this: a program that imports
the library keeps its collector as it is.
"""

import gc
import sys

_YOUNG_OBJECTS = 10_000
_MANY_MODULES = 10


def spare_the_modules() -> None:
    spared = 0

    def before_collecting(phase: str, _: object) -> None:
        nonlocal spared
        if phase == "start" and len(sys.modules) >= spared + _MANY_MODULES:  # SDKs load in mid-run, too
            spared = len(sys.modules)
            gc.freeze()

    gc.set_threshold(_YOUNG_OBJECTS)
    gc.callbacks.append(before_collecting)
