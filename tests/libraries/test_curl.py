"""libraries/curl.ffi, used well and misused, against a server on loopback."""

from concurrent.futures import ThreadPoolExecutor

from ownership.hosts import check_node, each_host, in_each_host, run
from ownership.scenario import Boom, Record, alive, collect, outcome, raises, watched

import isthmus


def with_server(scenario):
    @each_host
    def test(host, url):
        run(host, scenario, url=url)

    return test


def keep(got, data):
    got.body += data
    return len(data)


def transfer_of(curl, url):
    """Gives it, and a record whose `body` grows."""
    easy, got = curl.init(), Record(body=b"")
    easy.setopt_string(curl.OPT_URL, url)
    easy.setopt_string(curl.OPT_PROXY, "")
    easy.set_writefunction(lambda data: keep(got, data))
    return easy, got


@with_server
def test_a_download_follows_a_redirect(curl, url):
    easy, got = transfer_of(curl, url + "/moved/5000")
    lines = []

    def note(line):
        lines.append(line)
        return len(line)

    easy.set_headerfunction(note)
    easy.setopt_long(curl.OPT_FOLLOWLOCATION, 1)
    easy.perform()
    assert got.body == b"0123456789" * 5000
    assert lines[0] == b"HTTP/1.0 302 Found\r\n"
    assert easy.getinfo_long(curl.INFO_RESPONSE_CODE) == 200
    assert easy.getinfo_string(curl.INFO_EFFECTIVE_URL) == url + "/digits/5000"
    assert easy.header("content-length", 0).value == "50000"
    assert easy.header("location", 0) is None


@with_server
def test_a_transfer_keeps_its_headers_and_copies_its_body(curl, url):
    easy, got = transfer_of(curl, url + "/header/X-Two")
    with curl.slist_new("X-One: 1") as lines:
        lines.slist_append("X-Two: 2")
        easy.set_httpheader(lines)
    collect()
    easy.perform()
    for body in [b"a\0b", b"", b"longer"]:
        easy.set_postfields(body)
        easy.perform()
    assert got.body == b"2a\0blonger"


@with_server
def test_an_upload_is_read_piece_by_piece(curl, url):
    easy, got = transfer_of(curl, url)
    rooms = []

    def fill(room):
        room[0] = 65 + len(rooms)
        rooms.append(room)
        return 1

    easy.setopt_long(curl.OPT_UPLOAD, 1)
    easy.setopt_large(curl.OPT_INFILESIZE_LARGE, 3)
    easy.set_httpheader(curl.slist_new("Expect:"))
    easy.set_readfunction(fill)
    easy.perform()
    assert got.body == b"ABC"
    with raises("ClosedError"):
        rooms[0][0] = 0
    easy.set_readfunction(lambda room: len(room) + 1)
    with raises("StatusError") as failure:
        easy.perform()
    assert failure.code == curl.E_READ_ERROR


@with_server
def test_a_finished_form_is_posted_and_cannot_change(curl, url):
    easy, got = transfer_of(curl, url)
    mime = easy.mime_init()
    part = mime.mime_addpart()
    part.mime_name("place")
    part.mime_data(b"Panama")
    with mime.mime_finish() as form:
        easy.set_mimepost(form)
    with raises("ClosedError"):
        part.mime_data(b"Suez")
    easy.perform()
    assert b'name="place"\r\n\r\nPanama\r\n' in got.body


@with_server
def test_a_callback_cannot_change_its_transfer(curl, url):
    easy, got = transfer_of(curl, url)
    multi, seen = curl.multi_init(), []

    def meddle(_):
        seen.append(easy.getinfo_long(curl.INFO_RESPONSE_CODE))
        seen.append(outcome(curl.perform, easy))
        seen.append(outcome(curl.reset, easy))
        seen.append(outcome(curl.set_httpheader, easy, None))
        seen.append(outcome(curl.set_postfields, easy, b"a longer body"))
        seen.append(outcome(curl.multi_add_handle, multi, easy))
        return 4

    easy.set_postfields(b"body")
    easy.set_writefunction(meddle)
    easy.perform()
    assert seen == [200, "BusyError", "BusyError", "BusyError", "BusyError", "BusyError"]
    easy.set_writefunction(lambda data: keep(got, data))
    easy.perform()
    assert got.body == b"body"


@with_server
def test_a_callback_may_raise_or_close_its_transfer(curl, url):
    easy, _ = transfer_of(curl, url + "/digits/5000")

    def fail(_):
        raise Boom("disk full")

    def close(data):
        easy.close()
        return len(data)

    easy.set_writefunction(fail)
    with raises("Boom", "disk full"):
        easy.perform()
    easy.set_writefunction(close)
    easy.perform()
    with raises("ClosedError"):
        easy.perform()


@with_server
def test_transfers_run_side_by_side(curl, url):
    multi, codes = curl.multi_init(), []
    found, got = transfer_of(curl, url + "/digits/2")
    missing, _ = transfer_of(curl, url + "/missing")
    missing.setopt_long(curl.OPT_FAILONERROR, 1)
    multi.multi_add_handle(found)
    multi.multi_add_handle(missing)
    with raises("ValueError", "multi_of"):
        found.set_postfields(b"late")
    with raises("ValueError", "multi_of"):
        curl.multi_init().multi_remove_handle(found)
    while multi.multi_perform() > 0:
        multi.multi_poll(1000)
    for _ in range(2):
        ended = multi.multi_info_read()
        codes.append(ended.data.result)
        assert (ended.easy is found) == (ended.data.result == curl.E_OK)
        multi.multi_remove_handle(ended.easy)
    assert multi.multi_info_read() is None
    assert codes[0] + codes[1] == curl.E_HTTP_RETURNED_ERROR
    found.perform()
    assert got.body == b"0123456789" * 4


@with_server
def test_a_callback_cannot_pull_its_multi_apart(curl, url):
    easy, _ = transfer_of(curl, url + "/digits/1")
    multi, seen = curl.multi_init(), []

    def meddle(data):
        seen.append(outcome(curl.multi_remove_handle, multi, easy))
        seen.append(outcome(curl.multi_perform, multi))
        seen.append(outcome(curl.multi_poll, multi, 0))
        with raises("ValueError", "multi_of"):
            easy.reset()
        easy.close()
        return len(data)

    easy.set_writefunction(meddle)
    multi.multi_add_handle(easy)
    while multi.multi_perform() > 0:
        multi.multi_poll(1000)
    assert seen == ["BusyError", "BusyError", "BusyError"]
    multi.close()


def run_once(curl, multi, url):
    easy, got = transfer_of(curl, url + "/digits/1")
    easy.set_writefunction(watched(lambda data: keep(got, data)))
    multi.multi_add_handle(easy)
    while multi.multi_perform() > 0:
        multi.multi_poll(1000)
    multi.multi_remove_handle(easy)
    assert got.body == b"0123456789"


@with_server
def test_a_multi_lets_go_of_a_transfer_that_is_removed(curl, url):
    multi = curl.multi_init()
    for _ in range(3):
        run_once(curl, multi, url)
    assert alive() == 0
    multi.close()


@with_server
def test_closing_a_multi_removes_its_transfers(curl, url):
    easy, got = transfer_of(curl, url + "/digits/1")
    with curl.multi_init() as multi:
        multi.multi_add_handle(easy)
        multi.multi_perform()
    curl.multi_init().multi_add_handle(easy)
    collect()
    got.body = b""
    easy.setopt_string(curl.OPT_URL, url + "/digits/2")
    easy.perform()
    assert got.body == b"0123456789" * 2


def test_a_poll_is_woken_from_another_thread():
    multi = isthmus.load("curl").multi_init()
    with ThreadPoolExecutor(1) as pool:
        polls = pool.submit(lambda: [multi.multi_poll(600_000) for _ in range(50)])
        while not polls.done():
            multi.multi_wakeup()
    assert polls.result() == [0] * 50


def test_node_wakes_a_poll():
    check_node("""
        const multi = isthmus.load("curl").multi_init();
        const poll = multi.async.multi_poll(600000);
        multi.multi_wakeup();
        assert_equal(await poll, 0);
    """)


def test_node_runs_transfers_on_other_threads(url):
    check_node(f"""
        const curl = isthmus.load("curl");
        const download = async (count) => {{
          const easy = curl.init(), pieces = [];
          easy.setopt_string(curl.OPT_URL, "{url}/digits/" + count);
          easy.setopt_string(curl.OPT_PROXY, "");
          easy.set_writefunction((data) => (pieces.push(data), data.length));
          await easy.async.perform();
          easy.close();
          return Buffer.concat(pieces).length;
        }};
        assert_equal(await Promise.all([1, 9000].map(download)), [10, 90000]);
    """)


@in_each_host
def test_an_option_of_another_type_is_refused(curl):
    easy = curl.init()
    for option in [curl.OPT_HTTPHEADER, curl.OPT_WRITEFUNCTION, curl.OPT_PRIVATE, 10015]:
        with raises("ValueError", "requires"):
            easy.setopt_string(option, "text")
        with raises("ValueError", "requires"):
            easy.setopt_long(option, 1)
        with raises("ValueError", "requires"):
            easy.setopt_large(option, 1)
    with raises("StatusError", "no such option"):
        easy.setopt_string(19999, "text")
    with raises("ValueError", "requires"):
        easy.setopt_long(curl.OPT_POSTFIELDSIZE, -1)
    with raises("ValueError", "requires"):
        easy.getinfo_string(curl.INFO_RESPONSE_CODE)
    with raises("ValueError", "256"):
        easy.set_errorbuffer(isthmus.buffer("u8", 255))
    room = isthmus.buffer("u8", curl.ERROR_SIZE)
    easy.set_errorbuffer(room)
    with raises("StatusError") as failure:
        easy.perform()
    assert failure.code == curl.E_URL_MALFORMAT
    assert b"No URL set" in bytes(room)


@in_each_host
def test_urls_are_parsed_joined_and_escaped(curl):
    parsed = curl.url()
    parsed.url_set(curl.UPART_URL, "https://example.com/a/b?q", 0)
    parsed.url_set(curl.UPART_URL, "../c", 0)
    assert parsed.url_get(curl.UPART_URL, 0) == "https://example.com/c"
    assert parsed.url_get(curl.UPART_PORT, curl.U_DEFAULT_PORT) == "443"
    assert parsed.url_get(curl.UPART_QUERY, 0) is None
    with raises("StatusError", "Port number"):
        parsed.url_set(curl.UPART_PORT, "99999", 0)
    assert (curl.escape("é &"), curl.escape("")) == ("%C3%A9%20%26", "")
    assert curl.unescape("a%00%FF") == b"a\0\xff"
    assert curl.getdate("Sun, 09 Sep 2001 01:46:40 GMT") == 1000000000


@in_each_host
def test_the_empty_parts_that_libcurl_crashes_on_are_refused(curl):
    parsed = curl.url()
    parsed.url_set(curl.UPART_URL, "https://example.com/?a", 0)
    appending = curl.U_URLENCODE + curl.U_APPENDQUERY
    with raises("ValueError", "requires"):
        parsed.url_set(curl.UPART_HOST, "", curl.U_URLENCODE)
    with raises("ValueError", "requires"):
        parsed.url_set(curl.UPART_QUERY, "", appending)
    parsed.url_set(curl.UPART_QUERY, "b=&", appending)
    assert parsed.url_get(curl.UPART_QUERY, 0) == "a&b=%26"
    parsed.url_set(curl.UPART_QUERY, None, appending)
    assert parsed.url_get(curl.UPART_QUERY, 0) is None


@in_each_host
def test_a_copy_of_a_url_keeps_its_zone(curl):
    for text in ["http://[fe80::1%25eth0]/", "http://[::1]/"]:
        parsed = curl.url()
        parsed.url_set(curl.UPART_URL, text, 0)
        assert parsed.url_dup().url_get(curl.UPART_URL, 0) == text


@with_server
def test_null_takes_back_the_name_and_contents_of_a_part(curl, url):
    easy, got = transfer_of(curl, url)
    mime = easy.mime_init()
    part = mime.mime_addpart()
    part.mime_name("place")
    part.mime_data(b"Panama")
    part.mime_name(None)
    part.mime_filedata(None)
    easy.set_mimepost(mime.mime_finish())
    easy.perform()
    assert b"form-data\r\n\r\n\r\n--" in got.body
