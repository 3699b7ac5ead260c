import base64
import random
import socket
import threading
from urllib.parse import urlencode

import harness
import pytest
from packs.shipped import remote
from packs.shipped.server import make_certificate, serving

# libcurl's codes.
REFUSED_PROTOCOL, NO_CONNECTION, CUT_SHORT, TIMED_OUT, LOOP = 1, 7, 18, 28, 47
NO_RESPONSE, UNTRUSTED, TOO_LARGE = 52, 60, 63
SECRETS = {"Authorization": "Bearer x", "Cookie": "a=b", "X-Api-Key": "k"}


@pytest.fixture(scope="module")
def http(host):
    return host.load("http")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls") / "server.pem")


@pytest.fixture
def server():
    with serving() as started:
        yield started


@pytest.fixture
def secure(certificate):
    with serving(certificate=certificate) as started:
        yield started


def redirecting(base, to, status=302):
    return f"{base}/redirect?{urlencode({'to': to, 'status': status})}"


def test_each_method_sends_binary_bodies_whole(host, http, server):
    body = random.Random(1).randbytes(100_000)
    for name in ("post", "put", "patch", "delete", "get"):
        response = getattr(http, name)(server.url + "/echo", body=body)
        assert (response.status, response.ok, response.body) == (200, True, body)
        assert server.received[-1].method == name.upper()
    assert http.request("PROPFIND", server.url + "/echo", body="é").text() == "é"
    assert server.received[-1].method == "PROPFIND"
    assert host.show(response) == f"Response(200 {server.url}/echo)"
    assert len({each.port for each in server.received}) == 1


def test_a_request_has_no_surprising_headers(http, server):
    for request in (http.get, http.head, http.post):
        assert request(server.url + "/echo").body == b""
    http.post(server.url + "/echo", body=b"")
    plain = ["Accept", "Host", "User-Agent"]
    names = [sorted(name for name, _ in each.headers) for each in server.received]
    assert names == [plain, plain, *[sorted([*plain, "Content-Length"])] * 2]


def test_headers_are_a_map_or_pairs(http, server):
    http.get(server.url + "/echo", headers={"Accept": "a/b", "X-Empty": " ", "X-Name": "é"})
    http.get(server.url + "/echo", headers=[("X-Twice", "2"), ("X-Twice", "1")])
    first, second = server.received
    assert [first.values(name) for name in ("accept", "x-empty", "x-name")] == [
        ["a/b"],
        [""],
        ["é"],
    ]
    assert (second.values("x-twice"), second.values("x-name")) == (["2", "1"], [])


def test_the_final_responses_headers_are_all_kept(host, http, server):
    lines = [
        b"HTTP/1.1 103 Early Hints\r\nLink: </early>\r\n",
        b"HTTP/1.1 404 Not Found\r\nSet-Cookie: a=1\r\nX-Name: caf\xe9\r\nset-cookie:b=2 ",
        b"X-Fold: one\r\n\ttwo\r\nX-Empty:\r\nTransfer-Encoding: chunked\r\n",
        b"1\r\n\xff\r\n0\r\nSet-Cookie: trailer\r\n\r\n",
    ]
    response = http.post(server.url + "/raw", body=b"\r\n".join(lines))
    assert (response.status, response.ok, response.body) == (404, False, b"\xff")
    assert response.headers == [
        ["set-cookie", "a=1"],
        ["x-name", "café"],
        ["set-cookie", "b=2"],
        ["x-fold", "one two"],
        ["x-empty", ""],
        ["transfer-encoding", "chunked"],
    ]
    assert response.header_values("Set-Cookie") == ["a=1", "b=2"]
    assert (response.header("SET-COOKIE"), response.header("link")) == ("a=1", None)
    with host.raises("UnicodeError"):
        response.text()


def test_a_url_is_encoded_once(http, server):
    response = http.get(server.url + "/echo/é a%20b?q=é%26#part")
    assert server.received[0].path.upper() == "/echo/%C3%A9%20a%20b?q=%C3%A9%26".upper()
    assert response.url.startswith(server.url + "/echo/")


def test_bad_input_sends_nothing(host, http, server, tmp_path):
    url = server.url + "/echo"
    for kind, words, options in [
        ("ValueError", "newline", {"headers": {"X-A": "1\r\nX-B: 2"}}),
        ("ValueError", "newline", {"headers": {"X-A": "1\n"}}),
        ("ValueError", "control character", {"headers": {"X-A": "1\0"}}),
        ("ValueError", "Latin-1", {"headers": {"X-A": "€"}}),
        ("ValueError", "a name holds only", {"headers": {"X-A: 1\nX-B": "2"}}),
        ("ValueError", "a name holds only", {"headers": {"": "2"}}),
        ("ValueError", "set from the body", {"headers": {"Content-Length": "1"}}),
        ("TypeError", 'header "X-A"', {"headers": {"X-A": 1}}),
        ("TypeError", "a name and a value", {"headers": ["X-A: 1"]}),
        ("TypeError", "`body`", {"body": 5}),
        ("TypeError", "timout", {"timout": 5}),
        ("TypeError", "verify", {"verify": 0}),
        ("OverflowError", "max_body", {"max_body": -1}),
        ("ValueError", "`ca`", {"ca": ""}),
        *[("ValueError", "`timeout`", {"timeout": it}) for it in (0, -1, 1e300, float("nan"))],
    ]:
        with host.raises(kind, words):
            http.post(url, **options)
    (file := tmp_path / "page").write_text("text")
    for wrong in (file.as_uri(), url.replace("http", "ftp"), url.removeprefix("http://"), ""):
        with host.raises("ValueError", "URL"):
            http.get(wrong)
    for wrong in (url + "\0x", url + "\r\nX-A: 1"):
        with host.raises("ValueError", "control character"):
            http.get(wrong)
    with host.raises("ValueError", "not a method"):
        http.request("GET /echo HTTP/1.1\r\nX:", url)
    with host.raises("ValueError", "no body"):
        http.head(url, body=b"x")
    assert server.received == []


@pytest.mark.parametrize(
    ("method", "status", "then"),
    [
        ("POST", 301, "GET"),
        ("POST", 302, "GET"),
        ("PUT", 302, "PUT"),
        ("PUT", 303, "GET"),
        ("POST", 307, "POST"),
        ("POST", 308, "POST"),
    ],
)
def test_a_redirect_changes_the_method_as_browsers_do(http, server, method, status, then):
    url = redirecting(server.url, "echo", status)
    response = http.request(method, url, body=b"data", headers={"Content-Type": "a/b"})
    last = server.received[-1]
    assert (response.url, last.method, response.header("location")) == (
        server.url + "/echo",
        then,
        None,
    )
    kept = (b"", []) if then == "GET" else (b"data", ["a/b"])
    assert (response.body, last.values("content-type")) == kept


def test_redirects_end_or_can_be_left_alone(host, http, server):
    with host.raises("StatusError", "more than 20 redirects", code=LOOP):
        http.get(server.url + "/loop")
    assert len(server.received) == 21
    response = http.get(server.url + "/loop", follow_redirects=False)
    assert (response.status, response.header("location"), response.body) == (302, "/loop", b"moved")


def test_a_redirect_stays_with_http(host, http, server, tmp_path):
    (file := tmp_path / "page").write_text("text")
    for target in (file.as_uri(), server.url.replace("http", "gopher") + "/echo"):
        with host.raises("StatusError", "refused a redirect", code=REFUSED_PROTOCOL):
            http.get(redirecting(server.url, target))
    assert len(server.received) == 2


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2"])
def test_credentials_stay_with_their_origin(http, server, address):
    with_password = server.url.replace("//", "//user:word@")
    with serving(address) as other:
        for prefix in ("http:", ""):
            back = redirecting(other.url, server.url + "/echo").replace("http:", prefix)
            url = redirecting(server.url, redirecting("", back))
            http.get(url, headers=SECRETS | {"Accept": "a/b"})
            http.get(url.replace(server.url, with_password))
            first, second, returned, *by_url = server.received[-6:]
            for name, value in SECRETS.items():
                assert first.values(name) == second.values(name) == [value]
                assert returned.values(name) == []
            basic = "Basic " + base64.b64encode(b"user:word").decode()
            assert [each.values("authorization") for each in by_url] == [[basic], [basic], []]
    assert [each.values("accept") for each in other.received] == [["a/b"], ["*/*"]] * 2
    assert [each.values(name) for each in other.received for name in SECRETS] == [[]] * 12
    assert http.get(with_password + "/echo").url == server.url + "/echo"


def test_a_password_follows_an_absolute_redirect_within_its_origin(http, server):
    start = server.url.replace("//", "//user:w%40rd@")
    for target in (server.url, server.url.replace("//", "//other:key@")):
        http.get(redirecting(start, target + "/echo"))
    sent = [base64.b64decode(each.values("authorization")[0][6:]) for each in server.received]
    assert sent == [b"user:w@rd"] * 3 + [b"other:key"]


@pytest.mark.parametrize("location", ["", "#part"])
def test_a_redirect_with_no_path_keeps_the_path_and_the_query(http, server, location):
    path = "/once/a%20b/c?" + urlencode({"to": location, "ignored": "1/2"})
    assert http.get(server.url + path + "#old").url == server.url + path + location
    assert [each.path for each in server.received] == [path, path]


def test_a_refused_connection_names_its_origin_alone(http):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(remote.HostError) as raised:
            http.get(f"http://user:secret@{place}/?key=secret")
    assert (raised.value.kind, raised.value.code) == ("StatusError", NO_CONNECTION)
    assert f"GET http://{place}" in raised.value.message
    assert "secret" not in raised.value.message


def test_a_silent_server_times_out(host, http, server):
    with host.raises("StatusError", "timed out after 50 ms", code=TIMED_OUT):
        http.get(redirecting(server.url, "/silent"), timeout=0.05)
    assert http.post(server.url + "/echo", body=b"still").body == b"still"


def test_a_response_is_whole_and_within_the_limits(host, http, server):
    def answer(rest, **options):
        return http.post(server.url + "/raw", body=b"HTTP/1.1 200 OK\r\n" + rest, **options)

    for start in (b"Content-Length: 40000\r\n\r\n", b"\r\n"):
        body = random.Random(2).randbytes(40000)
        assert answer(start + body, max_body=40000).body == body
        with host.raises("StatusError", "`max_body`", "39999", code=TOO_LARGE):
            answer(start + body, max_body=39999)
    with host.raises("StatusError", str(64 << 20), code=TOO_LARGE):
        answer(b"Content-Length: %d\r\n\r\nx" % ((64 << 20) + 1))
    with host.raises("StatusError", "headers are over", code=TOO_LARGE):
        answer(b"X-A: %b\r\n" % (b"a" * 1000) * 270 + b"\r\n")
    with host.raises("StatusError", "a header is over 102400", code=TOO_LARGE):
        answer(b"X-A: %b\r\n\r\n" % (b"a" * 110_000))
    for cut in (b"Content-Length: 9\r\n\r\nabc", b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n"):
        with host.raises("StatusError", code=CUT_SHORT):
            answer(cut)
    with host.raises("StatusError", code=CUT_SHORT):
        answer(b"X-A: cut")


def test_a_post_that_gets_no_answer_is_not_sent_again(host, http, server):
    http.get(server.url + "/echo")
    with host.raises("StatusError", "no response", code=NO_RESPONSE):
        http.post(server.url + "/raw")
    assert [each.path for each in server.received] == ["/echo", "/raw"]
    assert server.received[0].port == server.received[1].port


def test_tls_is_verified_unless_turned_off(host, http, secure, certificate, tmp_path):
    url, stranger = secure.url + "/echo", make_certificate(tmp_path / "stranger.pem")
    # A connection that was trusted once must not serve a stricter request.
    for trust in ({"ca": certificate.read_text()}, {"verify": False}):
        assert http.post(url, body=b"hidden", **trust).body == b"hidden"
        for distrust in ({}, {"ca": stranger.read_bytes()}):
            with host.raises("StatusError", "certificate", code=UNTRUSTED):
                http.get(url, **distrust)
    assert len(secure.received) == 2


def test_a_certificate_must_name_the_host(host, http, certificate):
    with serving("127.0.0.2", certificate) as misnamed:
        with host.raises("StatusError", "127.0.0.2", code=UNTRUSTED):
            http.get(misnamed.url + "/echo", ca=certificate.read_text())
        assert misnamed.received == []


def test_a_redirect_may_add_tls_but_not_drop_it(host, http, server, secure, certificate):
    trust = certificate.read_text()
    assert http.get(redirecting(server.url, secure.url + "/echo"), ca=trust).ok
    with host.raises("StatusError", "from https to http", code=REFUSED_PROTOCOL):
        http.get(redirecting(secure.url, server.url + "/echo"), ca=trust)
    assert len(server.received) == 1


def test_the_environment_may_name_a_proxy(server):
    with serving() as proxy, remote.start("lua", http_proxy=proxy.url) as host:
        assert host.load("http").get(server.url + "/echo").ok
    assert ([each.path for each in proxy.received], server.received) == ([server.url + "/echo"], [])


def run_python(script, *arguments):
    with remote.start("python") as host:
        host.evaluate(f"exec({script!r}, globals())")
        return host.evaluate(f"main(load_pack('http'), *{arguments!r})")


THREADS = """
from concurrent.futures import ThreadPoolExecutor

def main(http, url, count):
    def work(number):
        paths = ["/meet"] + ["/echo"] * 10
        return [http.post(url + path, body=str(number)).text() for path in paths]

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))
"""


@pytest.mark.threads
def test_threads_wait_together_and_get_their_own_answers(server):
    count = 20
    server.meeting = threading.Barrier(count)
    assert run_python(THREADS, server.url, count) == [[str(it)] * 11 for it in range(count)]


WORKERS = """
const { Worker } = require("node:worker_threads");
const source = `
  const { workerData: [url, body], parentPort } = require("node:worker_threads");
  parentPort.postMessage(require("isthmus").load("http").post(url, { body }).text());`;
for (const body of ["same", "same"]) {
  const workerData = [process.argv[1] + "/meet", body];
  new Worker(source, { eval: true, workerData }).on("message", console.log);
}
"""


def test_node_workers_wait_together(server):
    server.meeting = threading.Barrier(2)
    finished = harness.node("-e", WORKERS, server.url, no_proxy="*")
    assert harness.output_of(finished) == "same\nsame\n"


FORKS = """
import os, threading

def main(http, url, ca, beside_a_thread):
    def ask(text):
        assert http.post(url + "/echo", body=text, ca=ca).text() == text

    def keep_busy():
        while not done.is_set():
            ask("parent")

    ask("parent")
    done, statuses = threading.Event(), []
    thread = threading.Thread(target=keep_busy)
    for number in range(6):
        if number == 1 and beside_a_thread:
            thread.start()
        if (child := os.fork()) == 0:
            try:
                ask(f"child {number}")
                os._exit(0)
            finally:
                os._exit(1)
        statuses.append(os.waitpid(child, 0)[1])
        ask("parent")
    done.set()
    if beside_a_thread:
        thread.join()
    return statuses
"""


def test_a_forked_child_makes_its_own_connections(secure, certificate):
    # A sanitizer's own allocator may be left locked by a fork beside another thread.
    beside_a_thread = harness.SANITIZER is None
    assert run_python(FORKS, secure.url, certificate.read_text(), beside_a_thread) == [0] * 6
    parents = {each.port for each in secure.received if each.body == b"parent"}
    children = [each.port for each in secure.received if each.body != b"parent"]
    assert len(parents) <= 2 and len(children) == 6 and parents.isdisjoint(children)
