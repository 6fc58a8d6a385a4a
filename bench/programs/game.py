"""A 60 Hz loop with a hitch in every 20th frame. The collector logs its own."""

import gc
import hashlib
import os
import threading
import time
import zlib
from typing import Callable

MARKER = os.open("/sys/kernel/tracing/trace_marker", os.O_WRONLY)
PACKED = zlib.compress(bytes(i * i % 251 for i in range(1 << 16)) * 4, 1)
LEVEL = zlib.compress(b"".join(b"%d," % (i * 7919 % 100003) for i in range(2000000)))
world = [[i] for i in range(500000)]
truths: dict[int, str] = {}
frame = 0
collection_began = 0.0


def log_collection(phase: str, _: dict[str, int]) -> None:
    global collection_began
    if phase == "start":
        collection_began = time.thread_time()
    elif time.thread_time() - collection_began > 0.03:
        truths[frame] = "cpu ^garbage-collection$"


def derive_key() -> None:
    hashlib.pbkdf2_hmac("sha256", b"player", b"salt", 200000)


def wait_for_worker() -> None:
    worker = threading.Thread(target=derive_key)
    worker.start()
    worker.join()


HITCHES: list[tuple[Callable[[], object], str]] = [
    (lambda: zlib.decompress(LEVEL, bufsize=1 << 24), "cpu ^decoding$"),
    (derive_key, "cpu PBKDF2|HMAC|SHA256|EVP_"),
    (wait_for_worker, "blocked PBKDF2|HMAC|SHA256|EVP_"),
    (lambda: time.sleep(0.06), "sleep sleep"),
    (lambda: b"x" * (120 << 20), "cpu ^page-faults$"),
    (gc.collect, ""),
]

gc.collect()
gc.callbacks.append(log_collection)
deadline = time.monotonic()
for frame in range(500):
    os.write(MARKER, b"frame\t[tm f]")
    zlib.decompress(PACKED)
    sum(i * i for i in range(20000))
    world += [[i] for i in range(4000)]
    if frame % 20 == 19 and frame < 490:
        hitch, truth = HITCHES[frame // 20 % len(HITCHES)]
        hitch()
        if truth:
            truths.setdefault(frame, truth)
    deadline = max(deadline + 1 / 60, time.monotonic())
    time.sleep(max(deadline - time.monotonic(), 0))
print("\n".join(f"truth {at} {truth}" for at, truth in truths.items()), flush=True)
os._exit(0)
