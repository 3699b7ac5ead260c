#include "readers/json/document.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <filesystem>

#include "model/validate.hpp"
#include "readers/json/drafter.hpp"
#include "readers/manifests_in_use.hpp"

namespace isthmus::json {
namespace {

/// A callback that takes a callback is three levels further in, and an operand two.
constexpr std::size_t deepest_json = 5 * limits::nesting + 16;

void check_header(const JsonNode& root, const Target& target, Keys& keys) {
  if (!keys.has_kind(root, Kind::object)) return;
  keys.expect(root, "schemaVersion", vocabulary::schema_version,
              "this Isthmus reads manifests of that version only");
  if (keys.diagnostics.count() > 0) return;
  const JsonNode* machine = keys.find(root, "target", Kind::object, Need::required);
  if (machine == nullptr) return;
  const std::string help = text("use a manifest that was made for {}", target.triple());
  keys.expect(*machine, "pointerSize", pointer_size, help);
  const JsonNode* order = keys.required(*machine, "byteOrder");
  if (order != nullptr && order->text() != "little") keys.refuse(*order, "\"little\"", help);
  keys.expect(*machine, "recordPacking", 1, "parameters lie end to end, with no padding");
  const JsonNode* triple = machine->member("triple");
  if (triple != nullptr && Target::parse(triple->text()) != target)
    keys.refuse(*triple, quote_json(target.triple()), help);
}

/// Of what it says, whatever its white space and escapes.
std::uint64_t fingerprint(const JsonNode& json) {
  const auto hash = [](std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); };
  std::array<std::uint64_t, 2> state{hash(json.key()) + static_cast<std::uint64_t>(json.kind()),
                                     hash(json.text())};
  for (const JsonNode& item : json) state = {XXH3_64bits(&state, sizeof state), fingerprint(item)};
  return XXH3_64bits(&state, sizeof state);
}

/// Two manifests are one if they declare the same for the same native code, wherever they lie.
std::string identity_of(const JsonNode& body, const Manifest& draft) {
  std::string identity = draft.target.triple();
  const auto add = [&](std::string_view part) { identity.append(part).push_back('\0'); };
  for (const char* key :
       {"prefixes", "headers", "types", "constants", "variables", "init", "methods", "pack"}) {
    if (const JsonNode* list = body.member(key)) add(std::to_string(fingerprint(*list)));
  }
  const auto add_link = [&](const LinkDirective& link, bool is_path) {
    const auto whole = std::filesystem::path(draft.links.base) / link.value / "";
    add(is_path ? whole.lexically_normal().string() : link.value);
    add(link.system ? name_of(*link.system) : "");
  };
  for (const LinkDirective& library : draft.links.libraries)
    add_link(library, library.value.find('/') != std::string::npos);
  add("");
  for (const LinkDirective& directory : draft.links.directories) add_link(directory, true);
  std::ranges::for_each(draft.links.packages, add);
  if (const JsonNode* archive = body.member("archive"))
    add(text("{} {}", fingerprint(*archive), draft.links.base));
  for (const SharedManifest& used : draft.uses)
    add(text("{}", static_cast<const void*>(used.get())));
  return identity;
}

class DocumentReader {
 public:
  DocumentReader(const std::string& folder, const Target& target, Diagnostics& diagnostics)
      : folder_(folder), target_(target), keys_(diagnostics) {}

  Result<SharedManifest> read(const JsonNode& root, const std::string& name,
                              std::span<const SharedManifest> uses) {
    check_header(root, target_, keys_);
    keys_.each_object(root, "dependencies", [&](const JsonNode& body) {
      if (!is_sound() || !uses.empty()) return;
      const std::string part = text("{}#/dependencies/{}", name, dependencies_.size());
      dependencies_.push_back(read_body(body, part));
    });
    SharedManifest manifest = is_sound() ? read_body(root, name, uses).manifest : nullptr;
    if (!is_sound()) return keys_.diagnostics.failure();
    return manifest;
  }

 private:
  struct Body {
    SharedManifest manifest;  ///< Null after a fault.
    std::uint32_t depth = 0;  ///< Of its `uses`.
  };

  [[nodiscard]] bool is_sound() const { return keys_.diagnostics.count() == 0; }

  std::uint32_t read_uses(const JsonNode& body, Manifest& draft) {
    std::uint32_t depth = 0;
    keys_.each(body, "uses", [&](const JsonNode& json) {
      if (dependencies_.empty())
        return keys_.refuse(json, "the index of one of the earlier `dependencies`");
      const auto index = keys_.count(json, dependencies_.size() - 1);
      if (!index) return;
      draft.uses.push_back(dependencies_[*index].manifest);
      depth = std::max(depth, dependencies_[*index].depth + 1);
      if (depth > limits::use_depth) {
        keys_.diagnostics.error(json.span(),
                                text("`uses` nest deeper than the limit of {}", limits::use_depth));
      }
    });
    return depth;
  }

  Body read_body(const JsonNode& body, const std::string& name,
                 std::span<const SharedManifest> uses = {}) {
    auto draft = std::make_unique<Manifest>();
    draft->name = name;
    draft->target = target_;
    draft->links.base = folder_;
    read_links(body, keys_, draft->links);
    draft->uses.assign(uses.begin(), uses.end());
    const std::uint32_t depth = uses.empty() ? read_uses(body, *draft) : 0;
    if (!is_sound()) return {};
    const std::string identity = identity_of(body, *draft);
    static auto* const by_identity = new ManifestsInUse;
    if (SharedManifest shared = by_identity->find(identity)) return {shared, depth};

    const Statements statements = Drafter(*draft, keys_).read(body);
    if (!is_sound()) return {};
    const auto manifest = validate(std::move(draft), keys_.diagnostics);
    if (manifest) check_agreement(**manifest, statements, keys_);
    if (!is_sound()) return {};
    return {by_identity->add(identity, *manifest, [](const Manifest&) { return true; }), depth};
  }

  const std::string& folder_;
  const Target& target_;
  Keys keys_;
  std::vector<Body> dependencies_;
};

}  // namespace

Result<SharedManifest> read(const std::string& name, std::string_view source,
                            const std::string& folder, const Target& target,
                            std::span<const SharedManifest> uses) {
  Diagnostics diagnostics(name, source);
  const auto tape = JsonTape::parse(source, deepest_json, diagnostics);
  if (!tape) return diagnostics.failure();
  const JsonNode& root = tape->root();
  if (root.member("schemaVersion") == nullptr && root.member("perry") != nullptr) return nullptr;
  diagnostics.name_places([&](Span span) { return tape->path_to(span); });
  return DocumentReader(folder, target, diagnostics).read(root, name, uses);
}

}  // namespace isthmus::json
