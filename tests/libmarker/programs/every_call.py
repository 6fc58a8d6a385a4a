"""Calls what the examples leave out of libtracemark.so, whose path is the argument."""
import ctypes
import sys

tm = ctypes.CDLL(sys.argv[1])
tm.tracemark_thread_name(b"script %s")
tm.tracemark_info(b"level", b"100% caves")

# One buffer holds each file's name in turn, as an interpreter's memory may.
file = ctypes.create_string_buffer(16)
for name in (b"first.py", b"second.py", b"first.py"):
    file.value = name
    tm.tracemark_zone_begin(b"same", file, 7)
    tm.tracemark_zone_end()

tm.tracemark_zone_begin(b"%s nowhere", None, 9)
tm.tracemark_zone_text(b"50%n")
tm.tracemark_zone_value(ctypes.c_int64(-(1 << 40)))
tm.tracemark_zone_color(0x123456)
tm.tracemark_zone_end()

tm.tracemark_ctx_begin(ctypes.c_uint64(1), b"outer %d", b"tasks.py", 3)
tm.tracemark_ctx_begin(ctypes.c_uint64(1 << 40), None, None, 0)
tm.tracemark_ctx_end(ctypes.c_uint64(1))
tm.tracemark_ctx_end(ctypes.c_uint64(1 << 40))

tm.tracemark_fiber_enter(b"coroutine")
tm.tracemark_zone_begin(b"resumed", None, 0)
tm.tracemark_zone_end()
tm.tracemark_fiber_leave()

tm.tracemark_frame_named(b"audio")
tm.tracemark_frame_named(b"audio")
tm.tracemark_frame_begin(b"load")
tm.tracemark_frame_end(b"load")
tm.tracemark_message(None)
tm.tracemark_snapshot(b"a glitch")
