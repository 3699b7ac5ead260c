// The walk over what a header declares.
#pragma once

#include "readers/header/request.hpp"

namespace isthmus::importer {

[[nodiscard]] Result<header::Imported> import_headers(const header::Request& request);

}  // namespace isthmus::importer
