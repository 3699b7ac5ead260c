// The one judge of every manifest, whichever reader made it.
#pragma once

#include <memory>

#include "model/manifest.hpp"
#include "support/diagnostics.hpp"
#include "support/result.hpp"

namespace isthmus {

/// Resolves names, evaluates constants, lays out structs and checks every contract. It fails with
/// all the faults in `diagnostics`, the reader's included.
[[nodiscard]] Result<SharedManifest> validate(std::unique_ptr<Manifest> draft,
                                              Diagnostics& diagnostics);

}  // namespace isthmus
