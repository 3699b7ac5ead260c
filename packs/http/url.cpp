#include "http/url.hpp"

#include "common/text.hpp"
#include "http/headers.hpp"

namespace isthmus::packs::http {

using namespace pack;

Url::Url(CURLU* handle) : handle_(handle, curl_url_cleanup) {
  if (handle == nullptr) throw std::bad_alloc();
}

Expected<Url> Url::parse(std::string_view text, const Url* base) {
  if (std::ranges::any_of(text, is_control))
    return Error{Fault::value, "the URL holds a control character"};
  Url url(base != nullptr ? curl_url_dup(base->handle()) : curl_url());
  // By RFC 3986 these two mean the base itself, whose last segment older libcurls would drop.
  const bool is_base = base != nullptr && (text.empty() || text.starts_with('#'));
  const std::string whole = (is_base ? base->without({CURLUPART_FRAGMENT}) : "").append(text);
  const CURLUcode code =
      curl_url_set(url.handle(), CURLUPART_URL, whole.c_str(),
                   CURLU_URLENCODE | CURLU_ALLOW_SPACE | CURLU_NON_SUPPORT_SCHEME);
  if (code == CURLUE_OUT_OF_MEMORY) throw std::bad_alloc();
  if (code != CURLUE_OK && code != CURLUE_BAD_SCHEME)
    return Error{Fault::value, std::string("the URL is malformed: ") + curl_url_strerror(code)};
  const std::string scheme = code == CURLUE_OK ? url.part(CURLUPART_SCHEME) : "";
  if (scheme != "http" && scheme != "https")
    return Error{Fault::value, "the URL must start with http:// or https://"};
  url.origin_ = lower_case(scheme + "://" + url.part(CURLUPART_HOST) + ":" +
                           url.part(CURLUPART_PORT, CURLU_DEFAULT_PORT));
  if (base != nullptr && url.origin_ == base->origin_) url.inherit_credentials(*base);
  return url;
}

void Url::inherit_credentials(const Url& base) {
  if (!part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty()) return;
  for (const CURLUPart which : {CURLUPART_USER, CURLUPART_PASSWORD}) {
    const std::string own = base.part(which);
    if (!own.empty() && curl_url_set(handle(), which, own.c_str(), 0) != CURLUE_OK)
      throw std::bad_alloc();
  }
}

std::string Url::without(std::initializer_list<CURLUPart> parts) const {
  const Url copy(curl_url_dup(handle()));
  for (const CURLUPart which : parts) curl_url_set(copy.handle(), which, nullptr, 0);
  return copy.part(CURLUPART_URL);
}

std::string Url::part(CURLUPart which, unsigned flags) const {
  char* text = nullptr;
  if (curl_url_get(handle(), which, &text, flags) == CURLUE_OUT_OF_MEMORY) throw std::bad_alloc();
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? utf8::replace_invalid(std::string(text)) : "";
}

}  // namespace isthmus::packs::http
