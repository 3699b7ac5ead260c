"""Unedited headers of real libraries: what binds, what C prints, and a task through each.

With `pytest -s`, it prints the rows of the table in docs/importing.md.
"""

import hashlib
import http.server
import re
import sqlite3
import struct
import threading
import zlib
from dataclasses import dataclass

import oracle
import pytest
from harness import cli, output_of, run

import isthmus
from isthmus import unsafe


@dataclass(frozen=True)
class Subject:
    headers: str
    binaries: str
    options: str
    least: int  # So that a count cannot pass by finding nothing.
    files: str = ""  # A pattern for the files that count, where the binary has much else.


SUBJECTS = {
    "sqlite": Subject("sqlite3.h", "libsqlite3.so", "--link sqlite3", 250),
    "zlib": Subject("zlib.h", "libz.so", "--link z", 70),
    "zstd": Subject("zstd.h", "libzstd.so", "--link zstd", 60),
    "curl": Subject("curl/curl.h", "libcurl.so", "--link curl", 70),
    "sodium": Subject("sodium.h", "libsodium.so", "--link sodium", 550),
    "png": Subject("png.h", "libpng.so", "--pkg-config libpng", 230),
    "cairo": Subject("cairo.h", "libcairo.so", "--pkg-config cairo", 300),
    "git2": Subject("git2.h", "libgit2.so", "--link git2", 750),
    "uv": Subject("uv.h", "libuv.so", "--link uv", 270),
    "evp": Subject("openssl/evp.h", "libcrypto.so", "--link crypto", 1500),
    "libc": Subject(
        "stdio.h stdlib.h math.h time.h sys/stat.h",
        "libc.so.6 libm.so.6",
        "--link c --link m",
        400,
        r"/(stdio|stdlib|math|time|sys/stat|bits/mathcalls[-\w]*)\.h$",
    ),
}


def compiler_flags(subject):
    package = subject.options.partition("--pkg-config ")[2]
    asked = package and output_of(run(["pkg-config", "--cflags", package], preload=False))
    return asked.split()


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Gives the file and the library of a subject."""
    folder = tmp_path_factory.mktemp("imported")

    def get(name):
        subject, file = SUBJECTS[name], folder / f"{name}.ffi"
        if not file.exists():
            output_of(cli("import", *subject.headers.split(), *subject.options.split(), "-o", file))
        return file, isthmus.load(file)

    return get


def binds(library, name):
    """A function is linked, and given its thunk, before its arguments are counted."""
    function = getattr(library.unsafe, name, None) or getattr(library, name, None)
    if not callable(function):
        return False
    with pytest.raises((TypeError, isthmus.Error)) as raised:
        function(*[None] * 99)
    return raised.type is TypeError and f"{name}: " in str(raised.value)


@pytest.mark.parametrize("name", SUBJECTS)
def test_functions_bind_and_layouts_and_constants_are_those_of_c(name, imported, tmp_path):
    subject, (file, library) = SUBJECTS[name], imported(name)
    headers, flags = subject.headers.split(), compiler_flags(subject)
    exported = oracle.exported_symbols(subject.binaries.split())
    declared = oracle.declared_functions(headers, flags, tmp_path)
    wanted = [
        function
        for function, (header, prototype) in declared.items()
        if function in exported and re.search(subject.files, header) and "va_list" not in prototype
    ]
    missing = [function for function in wanted if not binds(library, function)]
    assert len(wanted) >= subject.least
    assert [function for function in missing if "_Float128" not in declared[function][1]] == []

    constants, structs = oracle.compare_with_c(file, library, headers, flags, tmp_path)
    assert constants >= 20 and structs >= 1
    safe, without = re.search(r"(\d+) safe, (\d+) unsafe", file.read_text()).groups()
    counts = [len(wanted), len(wanted) - len(missing), safe, without, structs, constants]
    print(f"\n| {name} |", " | ".join(f"{int(count):,}" for count in counts), "|", *missing)


def test_sqlite_stores_and_queries(imported):
    _, sql = imported("sqlite")
    c, cell = sql.unsafe, isthmus.buffer("Ptr", 1)
    assert c.sqlite3_open(":memory:", cell) == sql.SQLITE_OK
    db = cell[0]
    assert c.sqlite3_exec(db, "create table t (word)", None, None, None) == sql.SQLITE_OK
    assert c.sqlite3_prepare_v2(db, "insert into t values (?)", -1, cell, None) == sql.SQLITE_OK
    assert c.sqlite3_bind_text(cell[0], 1, "canal", -1, sql.SQLITE_TRANSIENT) == sql.SQLITE_OK
    assert c.sqlite3_step(cell[0]) == sql.SQLITE_DONE
    c.sqlite3_finalize(cell[0])

    rows = []

    def add_row(_, count, values, _names):
        rows.append([unsafe.string(value) for value in unsafe.view(values, "Ptr", count)])
        return 0

    query = c.sqlite3_mprintf("select upper(word), %d, %Q from t", "c_int", 7, "string", "it's")
    assert c.sqlite3_exec(db, query, isthmus.pin(add_row), None, None) == sql.SQLITE_OK
    c.sqlite3_free(query)
    assert rows == [["CANAL", "7", "it's"]]
    assert c.sqlite3_close(db) == sql.SQLITE_OK
    # A Python may bring a newer SQLite than the header's, and then the process has only that.
    assert unsafe.string(c.sqlite3_libversion()) == sqlite3.sqlite_version
    major, minor, patch = map(int, sql.SQLITE_VERSION.split("."))
    assert major * 1_000_000 + minor * 1_000 + patch == sql.SQLITE_VERSION_NUMBER


def test_zlib_deflates_through_its_stream(imported):
    _, z = imported("zlib")
    data, packed = b"a narrow strip of land " * 500, bytearray(1000)
    stream = z.z_stream(next_in=data, avail_in=len(data), next_out=packed, avail_out=len(packed))
    assert z.unsafe.deflateInit_(stream, 6, z.ZLIB_VERSION, isthmus.sizeof(stream)) == z.Z_OK
    assert z.unsafe.deflate(stream, z.Z_FINISH) == z.Z_STREAM_END
    assert z.unsafe.deflateEnd(stream) == z.Z_OK
    assert zlib.decompress(packed[: stream.total_out]) == data


def test_zstd_makes_a_round_trip(imported):
    _, zstd = imported("zstd")
    data = b"between two seas " * 500
    packed, unpacked = bytearray(zstd.ZSTD_compressBound(len(data))), bytearray(len(data))
    size = zstd.unsafe.ZSTD_compress(packed, len(packed), data, len(data), 3)
    assert not zstd.ZSTD_isError(size) and size < 100
    assert int.from_bytes(packed[:4], "little") == zstd.ZSTD_MAGICNUMBER
    assert zstd.unsafe.ZSTD_decompress(unpacked, len(unpacked), packed, size) == len(data)
    assert unpacked == data


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(203)
        self.end_headers()
        self.wfile.write(self.path.encode() * 1000)

    def log_message(self, *_):
        pass


def test_curl_downloads_from_a_loopback_server(imported):
    _, curl = imported("curl")
    c, chunks, status = curl.unsafe, [], isthmus.buffer("c_long", 1)

    def receive(data, size, count, _):
        chunks.append(unsafe.bytes(data, size * count))
        return size * count

    with http.server.HTTPServer(("127.0.0.1", 0), Page) as server:
        server.timeout = 60
        serving = threading.Thread(target=server.handle_request)
        serving.start()
        easy = c.curl_easy_init()
        for option in [
            (curl.CURLOPT_URL, "string", f"http://127.0.0.1:{server.server_port}/locks"),
            (curl.CURLOPT_PROXY, "string", ""),
            (curl.CURLOPT_TIMEOUT, "c_long", 60),
            (curl.CURLOPT_WRITEFUNCTION, curl.curl_write_callback, isthmus.pin(receive)),
        ]:
            assert c.curl_easy_setopt(easy, *option) == curl.CURLE_OK
        assert c.curl_easy_perform(easy) == curl.CURLE_OK
        serving.join()
    assert c.curl_easy_getinfo(easy, curl.CURLINFO_RESPONSE_CODE, "Ptr", status) == curl.CURLE_OK
    c.curl_easy_cleanup(easy)
    assert (status[0], b"".join(chunks)) == (203, b"/locks" * 1000)


def test_sodium_hashes_and_seals(imported):
    _, na = imported("sodium")
    assert na.sodium_init() >= 0
    state, digest = na.crypto_hash_sha256_state(), bytearray(na.crypto_hash_sha256_BYTES)
    na.unsafe.crypto_hash_sha256_init(state)
    na.unsafe.crypto_hash_sha256_update(state, b"abc", 3)
    na.unsafe.crypto_hash_sha256_final(state, digest)
    assert digest == hashlib.sha256(b"abc").digest()

    key, nonce = bytes(na.crypto_secretbox_KEYBYTES), bytes(na.crypto_secretbox_NONCEBYTES)
    box, opened = bytearray(5 + na.crypto_secretbox_MACBYTES), bytearray(5)
    assert na.unsafe.crypto_secretbox_easy(box, b"hello", 5, nonce, key) == 0
    assert na.unsafe.crypto_secretbox_open_easy(opened, box, len(box), nonce, key) == 0
    assert opened == b"hello"
    with pytest.raises(ValueError, match="crypto_secretbox_easy"):  # The header says `nonnull`.
        na.unsafe.crypto_secretbox_easy(box, b"hello", 5, nonce, None)


def test_libpng_writes_and_reads_an_image(imported, tmp_path):
    _, png = imported("png")
    path, pixels, again = tmp_path / "image.png", bytes(range(3 * 4 * 2)), bytearray(3 * 4 * 2)
    image = png.png_image(version=png.PNG_IMAGE_VERSION, width=4, height=2)
    image.format = png.PNG_FORMAT_RGB
    assert png.unsafe.png_image_write_to_file(image, path, 0, pixels, 0, None) == 1
    assert struct.unpack(">4s12xII", path.read_bytes()[:24]) == (b"\x89PNG", 4, 2)
    image = png.png_image(version=png.PNG_IMAGE_VERSION)
    assert png.unsafe.png_image_begin_read_from_file(image, path) == 1
    assert png.unsafe.png_image_finish_read(image, None, again, 0, None) == 1
    assert again == pixels


def test_cairo_fills_a_rectangle(imported):
    _, cairo = imported("cairo")
    c, pixels = cairo.unsafe, isthmus.buffer("u32", 4)
    surface = c.cairo_image_surface_create_for_data(pixels, cairo.CAIRO_FORMAT_ARGB32, 2, 2, 8)
    context = c.cairo_create(surface)
    c.cairo_set_source_rgb(context, 1, 0, 1)
    c.cairo_rectangle(context, 1, 0, 1, 2)
    c.cairo_fill(context)
    assert c.cairo_status(context) == cairo.CAIRO_STATUS_SUCCESS
    c.cairo_destroy(context)
    c.cairo_surface_destroy(surface)
    assert pixels.tolist() == [0, 0xFFFF00FF, 0, 0xFFFF00FF]


def test_libgit2_stores_a_blob(imported, tmp_path):
    _, git = imported("git2")
    c, cell, oid = git.unsafe, isthmus.buffer("Ptr", 1), git.git_oid()
    assert git.git_libgit2_init() > 0
    assert c.git_repository_init(cell, tmp_path, 1) == git.GIT_OK
    assert c.git_blob_create_from_buffer(oid, cell[0], b"hello", 5) == git.GIT_OK
    c.git_repository_free(cell[0])
    git.git_libgit2_shutdown()
    name = bytes(oid.id).hex()
    assert name == hashlib.sha1(b"blob 5\0hello").hexdigest()
    stored = (tmp_path / "objects" / name[:2] / name[2:]).read_bytes()
    assert zlib.decompress(stored) == b"blob 5\0hello"


def test_libuv_runs_a_timer(imported):
    _, uv = imported("uv")
    c, loop, timer, ticks = uv.unsafe, uv.uv_loop_t(), uv.uv_timer_t(), []

    def tick(handle):
        ticks.append(unsafe.view(handle, uv.uv_timer_t).type)
        if len(ticks) == 3:
            c.uv_close(handle, None)

    assert c.uv_loop_init(loop) == c.uv_timer_init(loop, timer) == 0
    assert c.uv_timer_start(timer, isthmus.pin(tick), 0, 1) == 0
    assert c.uv_run(loop, uv.UV_RUN_DEFAULT) == c.uv_loop_close(loop) == 0
    assert ticks == [uv.UV_TIMER] * 3
    assert isthmus.sizeof(loop) == uv.uv_loop_size()


def test_openssl_digests(imported):
    _, evp = imported("evp")
    c, digest, size = evp.unsafe, bytearray(evp.EVP_MAX_MD_SIZE), isthmus.buffer("c_uint", 1)
    context = c.EVP_MD_CTX_new()
    assert c.EVP_DigestInit_ex(context, c.EVP_sha256(), None) == 1
    assert c.EVP_DigestUpdate(context, b"abc", 3) == 1
    assert c.EVP_DigestFinal_ex(context, digest, size) == 1
    c.EVP_MD_CTX_free(context)
    assert digest[: size[0]] == hashlib.sha256(b"abc").digest()
    assert c.EVP_MD_size(c.EVP_sha256()) == 32  # A macro for EVP_MD_get_size.


def test_the_c_library_writes_and_measures_a_file(imported, tmp_path):
    _, libc = imported("libc")
    c, path, status, when = libc.unsafe, tmp_path / "note", libc.types.stat(), libc.tm()
    assert c.gmtime_r(isthmus.buffer(libc.time_t, [86400 * 365]), when) is not None
    file = c.fopen(path, "w")
    c.fprintf(file, "%d %.1f", "c_int", 1900 + when.tm_year, "f64", libc.hypot(3, 4))
    assert c.fclose(file) == c.stat(path, status) == 0
    assert path.read_text() == "1971 5.0"
    assert (status.st_size, status.st_mode & libc.S_IFMT) == (8, libc.S_IFREG)
    assert libc.div(17, 5).rem == 2
