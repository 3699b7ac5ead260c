// The marshaller's rules, compiled for Python.
#include "python/host.hpp"

#include "marshal/rules/all.hpp"

template class isthmus::Marshaller<isthmus::python::Host>;

namespace isthmus::python {

PyObject* Host::call_generally(Host /*host*/, const Plan& plan, void* address,
                               Arguments arguments) {
  return marshal([&](Marshaller& marshaller) { return marshaller.call(plan, address, arguments); });
}

PyObject* Host::resume_generally(Host /*host*/, const FastCall& fast, Arguments arguments,
                                 std::byte* record, std::byte* result) {
  PyErr_Clear();
  return marshal(
      [&](Marshaller& marshaller) { return marshaller.resume(fast, arguments, record, result); });
}

}  // namespace isthmus::python
