// A request and its answer as words, which pass between the engine and the importer's process.
#pragma once

#include <optional>
#include <span>

#include "readers/header/request.hpp"

namespace isthmus::header {

// The importer's arguments are the engine's version, and then the request's words. Its output is in
// parts that end in a NUL: whatever the loader prints, its own version, whatever clang prints, and
// then the answer's words.

[[nodiscard]] Words words_of(Request request);
[[nodiscard]] Words words_of(Result<Imported> answer);

/// Each gives nothing if there are too few words.
[[nodiscard]] std::optional<Request> request_in(std::span<const std::string> words);
[[nodiscard]] std::optional<Result<Imported>> answer_in(std::span<const std::string> words);

}  // namespace isthmus::header
