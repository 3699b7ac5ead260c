#include "model/signature.hpp"

namespace isthmus {

std::uint32_t Signature::record_size() const {
  std::uint32_t size = 0;
  for (const AbiType& parameter : parameters) size += parameter.size();
  return size;
}

}  // namespace isthmus
