"""libraries/libc.ffi and libm.ffi, used well and misused."""

import math
import os
from pathlib import Path

import harness
import pytest
from ownership.hosts import in_each_host, in_python
from ownership.scenario import collect, raises

import isthmus


@in_each_host
def test_a_descriptor_writes_seeks_and_reads(libc, folder):
    fd = libc.open(folder + "/a", libc.O_RDWR | libc.O_CREAT, 0o600)
    assert fd.write(b"one\0two") == 7
    assert fd.pread(100, 4) == b"two"
    assert fd.lseek(0, libc.SEEK_SET) == 0
    room = isthmus.buffer("u8", 3)
    assert (fd.read_into(room), bytes(room)) == (3, b"one")
    about = fd.fstatx()
    assert (about.stx_size, about.stx_mode) == (7, libc.S_IFREG | 0o600)
    libc.close(fd)
    with raises("ClosedError"):
        fd.read(1)
    with raises("StatusError", "No such file") as failure:
        libc.open(folder + "/b", libc.O_RDONLY, 0)
    assert failure.code == libc.ENOENT


@in_each_host
def test_a_pipe_ends_when_its_writer_is_closed(libc):
    ends = libc.pipe2(libc.O_NONBLOCK)
    with raises("StatusError") as failure:
        ends[0].read(1)
    assert failure.code == libc.EAGAIN
    ends[1].write(b"x")
    ends[1].close()
    assert (ends[0].read(9), ends[0].read(9)) == (b"x", b"")


@in_each_host
def test_a_stream_gives_lines_and_then_nothing(libc):
    file = libc.tmpfile()
    libc.fputs("one\n", file)
    libc.fwrite(b"t\0\xff\nend", file)
    file.fseek(0, libc.SEEK_SET)
    for line in [b"one\n", b"t\0\xff\n", b"end", b"", b""]:
        assert libc.getline(file) == line
    file.fseek(-3, libc.SEEK_END)
    assert libc.fread(10, file) == b"end"
    fd = file.fileno()
    with raises("BusyError"):
        libc.close(fd)
    file.fclose()
    with raises("ClosedError"):
        fd.fsync()


@in_each_host
def test_a_stream_reports_what_it_could_not_do(libc):
    full = libc.fopen("/dev/full", "w")
    libc.fputs("lost", full)
    with raises("StatusError", "No space"):
        full.fclose()
    with raises("StatusError", "Is a directory"):
        libc.getline(libc.fopen("/", "r"))
    with raises("ValueError", "requires"):
        libc.fopen("/dev/null", "rm")
    with raises("BusyError"):
        libc.fclose(libc.stderr)


@in_each_host
def test_paths_are_made_followed_and_removed(libc, folder):
    inner = folder + "/inner"
    libc.mkdir(inner, 0o700)
    libc.symlink("..", inner + "/up")
    assert libc.readlink(inner + "/up") == ".."
    assert libc.realpath(inner + "/up") == libc.realpath(folder)
    listing, count = libc.opendir(inner), 0
    for _ in range(3):
        entry = listing.readdir()
        count += len(entry.d_name)
    assert (count, listing.readdir()) == (len("." + ".." + "up"), None)
    with raises("ClosedError"):
        len(entry.d_name)
    with raises("StatusError", "not empty"):
        libc.rmdir(inner)
    libc.rename(inner + "/up", inner + "/down")
    libc.unlink(inner + "/down")
    libc.rmdir(inner)
    assert libc.fnmatch("*.c", ".a.c", libc.FNM_PERIOD) == libc.FNM_NOMATCH


@in_each_host
def test_times_are_split_formatted_and_parsed(libc):
    assert libc.strftime("%F %T %Z", libc.gmtime_r(1000000000)) == "2001-09-09 01:46:40 GMT"
    rest, parts = libc.strptime("1969-12-31 23:59:59!", "%F %T")
    seconds, parts = libc.timegm(parts)
    assert (rest, seconds, parts.tm_wday) == ("!", -1, 3)
    assert libc.strftime("%a %b", libc.tm(tm_wday=99, tm_mon=-5)) == "? ?"
    with raises("StatusError", "too long"):
        libc.strftime("%9999Y", parts)
    with raises("StatusError", "too large"):
        libc.gmtime_r(0x1000000000000000)
    with raises("StatusError", "does not fit"):
        libc.strptime("never", "%F")


@in_each_host
def test_numbers_that_c_would_trap_on_or_clamp_raise(libc):
    assert libc.strtol("-ffz", 16) == (-255, "z")
    assert libc.strtod("1e-999") == (0, "")
    number, rest = libc.strtod("nan(" + "9" * 30 + ")!")
    assert (number != number, rest) == (True, "!")
    assert libc.div(7, -2).rem == 1
    with raises("StatusError", "out of range"):
        libc.strtol("9" * 30, 10)
    with raises("StatusError", "Invalid"):
        libc.strtol("1", 99)
    with raises("StatusError", "out of range"):
        libc.strtod("1e999")
    for by in [0, -1]:
        with raises("ValueError", "requires"):
            libc.div(-2147483648, by)


@in_python
def test_the_process_is_the_one_that_python_sees(libc):
    assert (libc.getpid(), libc.getuid(), libc.getcwd()) == (os.getpid(), os.getuid(), os.getcwd())
    assert libc.uname().machine.decode() == os.uname().machine
    assert libc.gethostname() == os.uname().nodename
    assert libc.sysconf(libc._SC_PAGESIZE) == os.sysconf("SC_PAGESIZE")
    assert (libc.getenv("PATH"), libc.getenv("=")) == (os.environ["PATH"], None)
    assert len(libc.getrandom(16)) == 16


@in_python
def test_dropped_handles_give_their_descriptors_back(libc):
    collect()
    before = len(os.listdir("/proc/self/fd"))
    held = [libc.pipe2(0), libc.tmpfile(), libc.opendir("/")]
    held[0][1].write(b"x")
    watched = isthmus.buffer(libc.pollfd, [{"fd": int(held[0][0]), "events": libc.POLLIN}])
    assert (libc.poll(watched, 0), watched[0].revents) == (1, libc.POLLIN)
    assert len(os.listdir("/proc/self/fd")) == before + 4
    del held
    assert len(os.listdir("/proc/self/fd")) == before


@pytest.mark.parametrize("name", ["libc", "libm"])
def test_the_file_agrees_with_the_headers_of_aarch64(name):
    found = harness.run(["aarch64-linux-gnu-gcc", "-print-file-name=libc.so"], preload=False)
    headers = Path(harness.output_of(found).strip()).resolve().parents[1] / "include"
    path = harness.ROOT / "libraries" / f"{name}.ffi"
    checked = harness.cli("check", path, "--target", "aarch64-linux", "-I", headers)
    assert (checked.returncode, checked.stderr) == (0, "")


@in_each_host
def test_mathematics_gives_every_result(libm):
    assert libm.frexp(48) == (0.75, 6)
    assert libm.modff(2.25) == (0.25, 2)
    assert libm.remquo(7, 2) == (-1, 4)
    assert libm.sincos(0) == (0, 1)
    assert libm.lround(-2.5) == -3
    with raises("ValueError", "requires"):
        libm.lround(libm.sqrt(-1))


@in_python
def test_mathematics_agrees_with_python(libm):
    names = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp exp2 expm1 log log2 log10"
    for name in [*names.split(), "log1p", "sqrt", "cbrt", "erf", "erfc", "ceil", "floor"]:
        wanted = getattr(math, name)(0.625)
        assert getattr(libm, name)(0.625) == pytest.approx(wanted, rel=1e-14), name
        assert getattr(libm, name + "f")(0.625) == pytest.approx(wanted, rel=1e-6), name
    assert (math.pi, math.e) == (libm.M_PI, libm.M_E)


@in_each_host
def test_an_earlier_failure_does_not_cost_a_stream_its_last_bytes(libc, folder):
    with libc.fopen(folder + "/a", "w") as file:
        libc.fputs("one", file)
    file = libc.fopen(folder + "/a", "r")
    with raises("StatusError", "Bad file"):
        libc.fputs("two", file)
    with raises("StatusError", "clearerr"):
        libc.getline(file)
    assert libc.fread(100, file) == b"one"
