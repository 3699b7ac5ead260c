// Header fields: checking a request's, and reading a response's. On the wire they are Latin-1.
#pragma once

#include <isthmus/pack.hpp>

namespace isthmus::packs::http {

/// The value holds the bytes on the wire.
struct Header {
  std::string name;
  std::string value;
};
using Headers = std::vector<Header>;

[[nodiscard]] inline bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7f; }
/// What RFC 9110 allows as a method or a field's name.
[[nodiscard]] bool is_token(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string from_latin1(std::string_view bytes);

/// From a script's text. The error does not quote the value, which may be a secret.
[[nodiscard]] pack::Expected<Header> request_header(std::string_view name, std::string_view value);

/// `name` is in lower case.
[[nodiscard]] const Header* find_header(const Headers& headers, std::string_view name);

/// Keeps those that cannot carry a credential. Any header that we do not know might.
void keep_public_headers(Headers& headers);
void remove_body_headers(Headers& headers);

/// Collects the final response's fields, with their names in lower case.
class HeaderReader {
 public:
  static constexpr std::size_t size_limit = std::size_t{256} << 10;

  /// False once the lines add up to more than the limit.
  [[nodiscard]] bool read_line(std::string_view line);
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool is_under_way() const { return size_ > 0 && !has_ended_; }
  [[nodiscard]] Headers take() { return std::move(headers_); }

 private:
  Headers headers_;
  std::size_t size_ = 0;
  bool has_ended_ = false;
};

}  // namespace isthmus::packs::http
