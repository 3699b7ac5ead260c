#include "builder/executable_source.hpp"

#include <algorithm>

#include "backends/aot/compile.hpp"
#include "writers/manifest_json.hpp"
#include "writers/sdk/c_text.hpp"
#include "writers/sdk/source_text.hpp"

namespace isthmus::builder {
namespace {

using sdk::c_string;

/// A name goes into assembly, where no escape is portable.
bool is_assembler_name(std::string_view name) {
  return !name.empty() && is_c_name(name.substr(0, 1)) && !name.starts_with('$') &&
         std::ranges::all_of(name,
                             [](char each) { return is_name_character(each) || each == '.'; });
}

Result<> write_symbols(const LinkPlan& links, sdk::Source& source) {
  sdk::Source rows;
  std::size_t index = 0;
  for (const auto& [symbol, linked] : links.symbols) {
    const std::string name = symbol.substr(0, symbol.find('@'));
    const std::string version = name == symbol ? "" : symbol.substr(symbol.rfind('@') + 1);
    if (!is_assembler_name(name) || (name != symbol && !is_assembler_name(version))) {
      return fail(ErrorKind::link, "{}: {} cannot be linked, since it is not a symbol's name",
                  linked.declarer->name, string_literal(symbol));
    }
    const std::string own = text("isthmus_image_symbol_{}", index++);
    source.line("extern {}char {}[]{};", linked.is_per_thread ? "__thread " : "", own,
                version.empty() ? text(" __asm__(\"{}\")", name) : "");
    if (!version.empty()) source.line("__asm__(\".symver {}, {}@{}\");", own, name, version);
    if (linked.is_per_thread) source.line("static void *{0}_at(void) {{ return {0}; }}", own);
    rows.line("  {{{}, {}}},", c_string(symbol),
              linked.is_per_thread ? text("0, {}_at", own) : own);
  }
  source.line("static const struct IsthmusSymbol isthmus_image_symbols[] = {{\n{}  {{0}}}};",
              rows.text());
  return {};
}

void write_code(std::string_view kind, const std::map<std::string, std::string>& compiled,
                sdk::Source& source) {
  sdk::Source rows;
  std::size_t index = 0;
  for (const auto& [shape, code] : compiled) {
    const std::string label = text("isthmus_image_{}_{}", kind, index++);
    std::string bytes;
    for (const unsigned char byte : code) bytes += text("{}{}", bytes.empty() ? "" : ",", byte);
    source.line("extern const char {}[] __attribute__((visibility(\"hidden\")));", label);
    // On a cache line's boundary, as the JIT would put it.
    source.line(R"(__asm__(".pushsection .text\n.balign 64\n.globl {0}\n{0}:" )"
                R"(ISTHMUS_LANDING_PAD ".byte {1}\n.popsection");)",
                label, bytes);
    rows.line("  {{{}, {}}},", c_bytes(shape), label);
  }
  source.line("static const struct IsthmusCode isthmus_image_{}[] = {{\n{}  {{{{0}}}}}};", kind,
              rows.text());
}

Result<> write_files(const Job& job, const LinkPlan& links, sdk::Source& source) {
  Packaging packaging;
  for (const Manifest* manifest : job.manifests()) packaging.links[manifest];
  for (const auto& [manifest, group] : links.groups)
    packaging.links[manifest].libraries = {{group}};
  sdk::Source rows;
  std::map<const Manifest*, std::string> written;
  for (const auto& [name, manifest] : job.names()) {
    const auto [entry, is_new] =
        written.try_emplace(manifest, text("isthmus_image_manifest_{}", written.size()));
    if (is_new) {
      auto json = write_manifest_json(*manifest, packaging);
      if (!json) return failure_of(json);
      source.line("static const char {}[] = {};", entry->second, c_string(*json));
    }
    rows.line("  {{{0}, {{{1}, sizeof {1} - 1}}}},", c_string(name), entry->second);
  }
  source.line("static const struct IsthmusFile isthmus_image_files[] = {{\n{}  {{0}}}};",
              rows.text());
  return {};
}

}  // namespace

Result<std::string> executable_source(const Job& job, const LinkPlan& links) {
  sdk::Source source;
  source.line("#include \"image.h\"");
  if (auto written = write_symbols(links, source); !written) return failure_of(written);
  if (auto written = write_files(job, links, source); !written) return failure_of(written);
  CompiledCode code;
  for (const Manifest* manifest : job.manifests()) compile_ahead(*manifest, code);
  write_code("thunks", code.thunks, source);
  write_code("callbacks", code.callbacks, source);
  source.line("{}", c_modules(job));
  source.line(
      "const struct IsthmusImage isthmus_image = {{{}, isthmus_image_modules, "
      "isthmus_image_files,\n"
      "  isthmus_image_thunks, isthmus_image_callbacks, isthmus_image_symbols, {}, {}, {}, {}}};",
      c_bytes(job.script), links.symbols.size(), job.policy.no_ffi, job.policy.sandbox,
      job.policy.allowed.has_value());
  return source.text();
}

}  // namespace isthmus::builder
