"""Threads, forks, limits and memory."""

import os
import resource
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import wasmtime

import linquant

CHECKSUM = """
import zlib, numpy, linquant
stream = linquant.encode(numpy.arange(3_000_000, dtype="f4"), abs_error=2)
bowl = numpy.add.outer(numpy.arange(300.0) ** 2, numpy.arange(1000.0) ** 2)
transformed = linquant.encode(bowl, abs_error=900, transform="wavelet")
checksum = 0
for each in stream, transformed:
    checksum = zlib.crc32(linquant.decode(each), zlib.crc32(each, checksum))
print(checksum)
"""


@pytest.fixture
def checksum():
    names = {"print": id}
    exec(CHECKSUM.replace("(bowl,", "(bowl, threads=1,").replace("=2)", "=2, threads=1)"), names)
    return names["checksum"]


def test_eight_threads_on_one_codec_give_the_serial_bytes(field):
    codec = linquant.numcodecs.Linquant(rel_error=1e-4)

    def work(scale):
        stream = codec.encode(field * scale)
        return stream, codec.decode(stream).tobytes()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(64))) == list(map(work, range(64)))


@pytest.mark.parametrize("call", ["encode", "decode", "info"])
def test_other_threads_run_during_a_call(call):
    values = np.random.default_rng(3).random(4_000_000)
    stream = linquant.encode(values, bits=20, packing="small")
    out = np.zeros_like(values)
    work = {
        "encode": lambda: linquant.encode(values, bits=20, packing="small", threads=1),
        "decode": lambda: linquant.decode(stream, out=out, threads=1),
        "info": lambda: linquant.info(stream),
    }[call]
    finished = []
    worker = threading.Thread(target=lambda: finished.append(work()))
    interval = sys.getswitchinterval()
    # Now `start` returns only when the worker gives up the GIL of its own accord.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        overlapped = not finished
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert overlapped
    assert finished


def test_a_fork_works_while_other_threads_load_and_encode(run_python, checksum):
    script = f"""
import os, signal, threading, numpy, linquant
values = numpy.arange(1_000_000, dtype="f4")
def keep_busy(count):
    while True:
        linquant.decode(linquant.encode(values[:count], abs_error=2))
for count in (10, 1_000_000):
    threading.Thread(target=keep_busy, args=[count], daemon=True).start()
for _ in range(20):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        exec({CHECKSUM!r})
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""
    assert run_python("-u", "-c", script).split() == [str(checksum)] * 20


def test_no_thread_is_left_running_so_a_fork_draws_no_warning(run_python):
    script = """
import os, time, numpy, psutil, linquant
linquant.decode(linquant.encode(numpy.arange(3_000_000, dtype="f4"), abs_error=2))
# The kernel may count a thread for a moment after it was joined.
for _ in range(20):
    if (threads := psutil.Process().num_threads()) > 1:
        time.sleep(0.001)
if os.fork() == 0:
    os._exit(0)
os.wait()
print(threads)
"""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    assert run_python("-W", "error", "-c", script, env=environment) == "1\n"


@pytest.mark.parametrize(
    "misdeed",
    [
        "unreachable",
        "(drop (i32.load (i32.const 70000)))",
        "(drop (i32.div_u (i32.const 1) (i32.load (i32.const 0))))",
        "(call $start)",
    ],
)
def test_a_plugins_trap_is_an_error_under_faulthandler(run_python, tmp_path, misdeed):
    plugin = f"""(component
      (core module $code (memory 1) (func $start {misdeed}) (start $start))
      (core instance (instantiate $code))
      (instance $codec)
      (export "numcodecs:abc/codec@0.1.1" (instance $codec)))"""
    (tmp_path / "plugin.wasm").write_bytes(wasmtime.wat2wasm(plugin))
    script = """
import faulthandler, linquant
linquant.encode([1.0], bits=8)
faulthandler.enable()
try:
    linquant._core.Sandbox("plugin.wasm").check_config("{}")
except linquant.Error as error:
    print(error.kind)
"""
    assert run_python("-c", script) == "component-fault\n"


def test_it_works_in_3_gib_of_address_space(run_python, checksum):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    assert int(run_python("-c", CHECKSUM, preexec_fn=limit)) == checksum


@pytest.mark.parametrize("limit", [resource.RLIM_INFINITY, 3 << 30])
def test_the_first_call_compiles_nothing(run_python, tmp_path, limit):
    # Whatever is compiled is cached.
    environment = {**os.environ, "LINQUANT_CACHE_DIR": str(tmp_path / "cache")}
    script = f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({limit}, {limit}))"
    run_python("-c", script + CHECKSUM, env=environment)
    assert not (tmp_path / "cache").exists()


def test_it_works_with_a_cache_folder_that_cannot_be_made(run_python, tmp_path, checksum):
    (tmp_path / "file").touch()
    environment = {**os.environ, "LINQUANT_CACHE_DIR": str(tmp_path / "file" / "cache")}
    assert int(run_python("-c", CHECKSUM, env=environment)) == checksum


def test_memory_falls_back_after_a_large_array_and_stays_flat(run_python):
    script = """
import numpy, psutil, linquant
def resident():
    print(psutil.Process().memory_info().rss >> 20)
def small_calls():
    for _ in range(500):
        stream = linquant.encode(numpy.arange(5000.0), bits=40)
        try:
            linquant.decode(stream[:-1] + bytes([stream[-1] ^ 1]))
        except linquant.Error:
            continue
        raise SystemExit("damage went unnoticed")
    resident()
small_calls()
bowl = numpy.add.outer(numpy.arange(1024.0) ** 2, numpy.arange(1024.0) ** 2)
linquant.decode(linquant.encode(bowl, abs_error=900, transform="wavelet", threads=2), threads=2)
del bowl
linquant.decode(linquant.encode(numpy.arange(32 << 20, dtype="f8"), bits=30, threads=2), threads=2)
small_calls()
small_calls()
"""
    before, after, later = map(int, run_python("-c", script).split())
    # Each of the two threads may leave an idle instance, of at most 32 MiB.
    assert after - before < 64
    assert later - after < 4


def test_importing_loads_no_optional_package(run_python):
    script = CHECKSUM + "import sys; print(*sys.modules)"
    loaded = set(run_python("-c", script).split())
    assert "numpy" in loaded
    assert not loaded & {"zarr", "numcodecs", "ml_dtypes", "typing_extensions"}
