#include "http/exchange.hpp"

#include <sys/socket.h>

#include <array>

#include "common/text.hpp"

namespace isthmus::packs::http {
namespace {

using namespace pack;

constexpr long bytes_per_step = 512L << 10;
constexpr int curl_too_large = 100;  ///< `CURLE_TOO_LARGE`, which older headers lack.

using HeaderLines = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderLines header_lines(const Request& request) {
  HeaderLines lines(nullptr, curl_slist_free_all);
  curl_slist* last = nullptr;  // Appending to the head would walk the whole list each time.
  const auto append = [&](const std::string& line) {
    curl_slist* from = curl_slist_append(last, line.c_str());
    if (from == nullptr) throw std::bad_alloc();
    if (last == nullptr) lines.reset(from);
    last = last != nullptr ? last->next : from;
  };
  // To libcurl, "Name;" is an empty header, and "Name:" removes one that it would add.
  for (const auto& [name, value] : request.headers)
    append(value.empty() ? name + ";" : (name + ": ").append(value));
  if (find_header(request.headers, "content-type") == nullptr) append("Content-Type:");
  if (find_header(request.headers, "expect") == nullptr) append("Expect:");
  return lines;
}

bool is_one_of(std::string_view method, std::initializer_list<std::string_view> methods) {
  return std::ranges::find(methods, method) != methods.end();
}

/// So that a program that the host starts does not keep the connection open.
curl_socket_t open_socket(void* /*data*/, curlsocktype /*purpose*/, curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

class Exchange {
 public:
  Exchange(const Request& request, Deadline deadline, Body& body)
      : request_(request), deadline_(deadline), body_(body), lines_(header_lines(request)) {}

  Expected<Response> run(Client& client) {
    long status = 0;
    const CURLcode code = client.transfer(
        [&](CURL* easy) { return configure(easy); },
        [&](CURL* easy) { curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status); });
    if (code != CURLE_OK) return explain(code);
    // libcurl takes this for a whole response with no body.
    if (!headers_.has_ended() || status < 200)
      return failure(request_, CURLE_PARTIAL_FILE, "the response ended before its headers did");
    return Response{static_cast<std::int32_t>(status), headers_.take()};
  }

 private:
  /// Why a callback ended the transfer.
  enum class Stop : std::uint8_t { none, memory, large_body, large_headers, second_sending };

  template <typename T>
  void set(CURLoption option, T value) {
    if (refusal_ == CURLE_OK) refusal_ = curl_easy_setopt(easy_, option, value);
  }

  CURLcode configure(CURL* easy) {
    easy_ = easy;
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
    if (left.count() <= 0) return CURLE_OPERATION_TIMEDOUT;
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(left.count()));
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(left.count()));
    set(CURLOPT_QUICK_EXIT, 1L);  // Or a timeout would wait for the resolver's thread.
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_BUFFERSIZE, bytes_per_step);
    set(CURLOPT_UPLOAD_BUFFERSIZE, bytes_per_step);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_OPENSOCKETFUNCTION, open_socket);
    configure_request();
    configure_trust();
    configure_callbacks();
    return refusal_;
  }

  void configure_request() {
    set(CURLOPT_CURLU, request_.url.handle());
    set(CURLOPT_USERAGENT, "isthmus/" ISTHMUS_VERSION);
    set(CURLOPT_HTTPHEADER, lines_.get());
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request_.body || is_one_of(request_.method, {"POST", "PUT", "PATCH"})) {
      const std::string_view body = request_.body.value_or("");
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
      // Given NULL, libcurl would read the standard input.
      set(CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
    }
  }

  void configure_trust() {
    set(CURLOPT_SSL_VERIFYPEER, request_.verifies ? 1L : 0L);
    set(CURLOPT_SSL_VERIFYHOST, request_.verifies ? 2L : 0L);
    if (!request_.authorities) return;
    curl_blob blob{const_cast<char*>(request_.authorities->data()), request_.authorities->size(),
                   CURL_BLOB_COPY};
    set(CURLOPT_CAINFO_BLOB, &blob);
    set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }

  void configure_callbacks() {
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_HEADERFUNCTION, receive<&Exchange::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, receive<&Exchange::take_body>);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_PREREQFUNCTION, before_sending);
    set(CURLOPT_PREREQDATA, this);
  }

  template <Stop (Exchange::*take)(std::string_view)>
  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
    auto& self = *static_cast<Exchange*>(data);
    try {
      self.stop_ = (self.*take)({bytes, size});
    } catch (const std::bad_alloc&) {
      self.stop_ = Stop::memory;
    }
    return self.stop_ == Stop::none ? size : CURL_WRITEFUNC_ERROR;
  }

  Stop take_header(std::string_view line) {
    return headers_.read_line(line) ? Stop::none : Stop::large_headers;
  }

  Stop take_body(std::string_view bytes) {
    if (body_.bytes().empty()) {
      curl_off_t announced = -1;
      curl_easy_getinfo(easy_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
      if (announced > 0 && !body_.reserve(static_cast<std::size_t>(announced)))
        return Stop::large_body;
    }
    return body_.append(as_bytes(bytes)) ? Stop::none : Stop::large_body;
  }

  /// libcurl sends a request again if a reused connection closes without an answer. The server may
  /// have acted on it by then, so only an idempotent one may go twice.
  static int before_sending(void* data, char* /*address*/, char* /*own_address*/, int /*port*/,
                            int /*own_port*/) {
    auto& self = *static_cast<Exchange*>(data);
    if (!std::exchange(self.was_sent_, true) ||
        is_one_of(self.request_.method, {"GET", "HEAD", "PUT", "DELETE", "OPTIONS"}))
      return CURL_PREREQFUNC_OK;
    self.stop_ = Stop::second_sending;
    return CURL_PREREQFUNC_ABORT;
  }

  [[nodiscard]] Error explain(CURLcode code) const {
    switch (stop_) {
      case Stop::none: break;
      case Stop::memory: throw std::bad_alloc();
      case Stop::large_body:
        return failure(request_, CURLE_FILESIZE_EXCEEDED,
                       "the body is over `max_body`, which is " +
                           std::to_string(request_.max_body) + " bytes");
      case Stop::large_headers:
        return failure(
            request_, CURLE_FILESIZE_EXCEEDED,
            "the headers are over " + std::to_string(HeaderReader::size_limit) + " bytes");
      case Stop::second_sending:
        return failure(request_, CURLE_GOT_NOTHING, "the connection closed with no response");
    }
    // libcurl's codes for a line that is too long for it, before and after it got one of its own.
    if ((code == CURLE_OUT_OF_MEMORY || code == curl_too_large) && headers_.is_under_way()) {
      return failure(request_, CURLE_FILESIZE_EXCEEDED,
                     "a header is over " + std::to_string(CURL_MAX_HTTP_HEADER) + " bytes");
    }
    if (code == CURLE_OPERATION_TIMEDOUT) {
      return failure(request_, code,
                     "timed out after " + std::to_string(request_.timeout.count()) + " ms");
    }
    return failure(request_, code, message_[0] != 0 ? message_.data() : curl_easy_strerror(code));
  }

  const Request& request_;
  Deadline deadline_;
  Body& body_;
  HeaderLines lines_;
  HeaderReader headers_;
  CURL* easy_ = nullptr;
  CURLcode refusal_ = CURLE_OK;
  Stop stop_ = Stop::none;
  bool was_sent_ = false;
  std::array<char, CURL_ERROR_SIZE> message_{};
};

}  // namespace

Expected<Response> exchange(Client& client, const Request& request, Deadline deadline, Body& body) {
  body.clear();
  return Exchange(request, deadline, body).run(client);
}

Error failure(const Request& request, CURLcode code, const std::string& cause) {
  return {Fault::status,
          request.method + " " + request.url.origin() + ": " + utf8::replace_invalid(cause), code};
}

}  // namespace isthmus::packs::http
