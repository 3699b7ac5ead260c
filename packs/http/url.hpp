// An http or https URL, parsed by libcurl.
#pragma once

#include <curl/curl.h>
#include <isthmus/pack.hpp>

namespace isthmus::packs::http {

class Url {
 public:
  /// With a `base`, the text may be relative, and keeps the base's credentials within its origin.
  /// The error does not quote it: it may hold a password.
  [[nodiscard]] static pack::Expected<Url> parse(std::string_view text, const Url* base = nullptr);

  [[nodiscard]] CURLU* handle() const { return handle_.get(); }
  [[nodiscard]] bool is_secure() const { return origin_.starts_with("https:"); }
  /// Scheme, host and port, in lower case.
  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] std::string without_credentials() const {
    return without({CURLUPART_USER, CURLUPART_PASSWORD});
  }

 private:
  using Handle = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

  explicit Url(CURLU* handle);
  /// Unless it has its own.
  void inherit_credentials(const Url& base);
  [[nodiscard]] std::string without(std::initializer_list<CURLUPart> parts) const;
  [[nodiscard]] std::string part(CURLUPart which, unsigned flags = 0) const;

  Handle handle_;
  std::string origin_;
};

}  // namespace isthmus::packs::http
