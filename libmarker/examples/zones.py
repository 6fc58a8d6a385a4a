"""Marks a loop through libtracemark.so. Try: sudo tracemark record -- python3 zones.py"""
import contextlib
import ctypes
import os
import sys
import time
from typing import Iterator

tm = ctypes.CDLL("libtracemark.so")
tm.tracemark_counter.argtypes = [ctypes.c_char_p, ctypes.c_double]


@contextlib.contextmanager
def zone(name: str) -> Iterator[None]:
    if not tm.tracemark_is_active():
        yield
        return
    caller = sys._getframe(2)  # past contextlib's __enter__
    tm.tracemark_zone_begin(name.encode(), os.fsencode(caller.f_code.co_filename), caller.f_lineno)
    try:
        yield
    finally:
        tm.tracemark_zone_end()


tm.tracemark_message(b"level loaded")
for frame in range(10):
    tm.tracemark_frame()
    with zone("update"):
        with zone("physics"):
            time.sleep(0.002)
        tm.tracemark_counter(b"speed", frame / 2)
