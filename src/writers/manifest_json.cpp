#include "writers/manifest_json.hpp"

#include <algorithm>
#include <filesystem>

#include "model/used.hpp"
#include "model/vocabulary.hpp"
#include "writers/manifest_links.hpp"
#include "writers/manifest_values.hpp"

namespace isthmus {
namespace {

using Layout = JsonText::Layout;
using Dependencies = std::vector<const Manifest*>;

/// Validation has filled in what the result's status says.
Success own_clauses(const Method& method) {
  Success own = method.success;
  if (method.result.type.status == nullptr) return own;
  const Success& named = method.result.type.status->success;
  if (own.ok == named.ok) own.ok.clear();
  if (own.code == named.code) own.code = nullptr;
  if (own.message == named.message) {
    own.message = nullptr;
    own.from_errno &= !named.from_errno;
  }
  return own;
}

class DeclarationWriter {
 public:
  DeclarationWriter(const Manifest& manifest, JsonText& json)
      : manifest_(manifest), json_(json), values_(manifest, json) {}

  void write_all(const Dependencies& dependencies, const Packaging& packaging) {
    json_.strings("prefixes", manifest_.prefixes);
    json_.strings("headers", manifest_.headers);
    json_.list("uses", manifest_.uses, [&](const SharedManifest& used) {
      json_.number(std::ranges::find(dependencies, used.get()) - dependencies.begin());
    });
    if (!manifest_.types.empty()) write_types();
    write_list("constants", manifest_.constants);
    write_list("variables", manifest_.variables);
    values_.write("init", manifest_.initializers);
    json_.key("methods").array(Layout::line_each, manifest_.methods, [&](const Method& method) {
      if (!packaging.left_out.contains(&method))
        json_.object(Layout::line_each, [&] { write(method); });
    });
  }

 private:
  template <typename Declarations>
  void write_list(std::string_view key, const Declarations& declarations) {
    const auto write_one = [&](const auto& each) { json_.object([&] { write(each); }); };
    json_.list(key, declarations, write_one, Layout::line_each);
  }

  void write_types() {
    const auto write_kind = [&](const auto& declarations) {
      for (const auto& each : declarations) {
        json_.object(Layout::line_each, [&] {
          json_.key("id").string(spell_id(type_id_of(each)));
          write_names(each);
          write(each);
        });
      }
    };
    json_.key("types").array(Layout::line_each, [&] {
      write_kind(manifest_.aliases);
      write_kind(manifest_.enums);
      write_kind(manifest_.structs);
      write_kind(manifest_.handles);
      write_kind(manifest_.statuses);
    });
  }

  void write_names(const Declaration& declaration) {
    json_.key("name").string(published_name(declaration));
    if (declaration.name != published_name(declaration))
      json_.key("declaredName").string(declaration.name);
    json_.optional("doc", declaration.doc);
  }

  void write_symbol(const Declaration& declaration, const std::string& symbol) {
    if (symbol != published_name(declaration)) json_.key("symbol").string(symbol);
  }

  void write_type(const Type& type) {
    json_.key("type");
    values_.write(type);
  }

  void write(const Alias& alias) {
    json_.key("kind").string("alias");
    write_type(alias.type);
  }

  void write(const Enum& enumeration) {
    json_.key("kind").string("enum");
    write_type(enumeration.type);
  }

  void write(const Field& field) {
    json_.key("name").string(field.name);
    json_.key("offset").number(field.offset);
    json_.key("size").number(field.type.size());
    write_type(field.type);
    values_.write("bits", field.width);
    if (field.bits) json_.key("bitOffset").number(field.bit_offset);
    json_.flag("const", field.is_const);
    json_.optional("doc", field.doc);
  }

  void write(const Struct& structure) {
    json_.key("kind").string(structure.is_union ? "union" : "struct");
    json_.key("size").number(structure.size);
    json_.key("alignment").number(structure.alignment);
    json_.flag("packed", structure.packed);
    values_.write("align", structure.align);
    write_list("fields", structure.fields);
  }

  void write(const Handle& handle) {
    json_.key("kind").string("handle");
    json_.key("form").string(word_for(vocabulary::handle_forms, handle.form));
    if (handle.form != HandleForm::opaque) write_type(handle.underlying);
    json_.optional("free", values_.methods().release_symbol(handle.release));
    values_.write_release_function("releaseFunction", handle.release);
    json_.flag("threadSafe", handle.thread_safe);
    json_.flag("sameThread", handle.same_thread);
    json_.flag("finalizers", handle.has_finalizers);
  }

  void write(const Success& success) {
    values_.write("ok", success.ok);
    values_.write("code", success.code);
    values_.write("message", success.message);
    json_.flag("errno", success.from_errno);
  }

  void write(const Status& status) {
    json_.key("kind").string("status");
    write_type(status.type);
    write(status.success);
  }

  void write(const Constant& constant) {
    write_names(constant);
    if (constant.enumeration != nullptr) json_.key("enum").string(constant.enumeration->name);
    json_.key("value");
    values_.write(constant.expression->value);
    if (constant.expression->kind != ExpressionKind::literal)
      values_.write("expression", constant.expression);
  }

  void write(const Variable& variable) {
    write_names(variable);
    write_symbol(variable, variable.symbol);
    write_type(variable.type);
  }

  void write(const Method& method) {
    const MethodDescriptor described = values_.methods().describe(method);
    json_.key("id").string(spell_id(described.id));
    json_.key("declaringTypeId").string(spell_id(described.declaring_type_id));
    write_names(method);
    write_symbol(method, method.symbol);
    json_.key("signature").string(described.signature);
    json_.key("callKind").string(name_of(described.call_kind));
    json_.key("requiresReceiver").boolean(described.requires_receiver);
    values_.write_record(method, described);
    values_.write("requires", method.requirements);
    write(own_clauses(method));
    json_.list("invalidates", method.invalidates,
               [&](const Anchor& anchor) { json_.string(anchor.name); });
    json_.flag("blocking", method.blocking);
    json_.flag("concurrent", method.concurrent);
    json_.flag("unsafe", method.is_unsafe);
    json_.flag("export", method.is_export);
  }

  const Manifest& manifest_;
  JsonText& json_;
  ManifestValues values_;
};

void write_target(const Target& target, JsonText& json) {
  json.key("pointerSize").number(pointer_size);
  json.key("byteOrder").string("little");
  json.key("recordPacking").number(1);
  json.key("triple").string(target.triple());
}

}  // namespace

Result<std::string> write_manifest_json(const Manifest& manifest, const Packaging& packaging) {
  Dependencies dependencies = with_used(manifest);
  dependencies.pop_back();
  JsonText json;
  const auto write_body = [&](const Manifest& each) {
    write_links(packaging.links.at(&each), each.target, json);
    DeclarationWriter(each, json).write_all(dependencies, packaging);
  };
  const auto write_dependency = [&](const Manifest* used) {
    json.object(Layout::line_each, [&] { write_body(*used); });
  };
  json.object(Layout::line_each, [&] {
    json.key("schemaVersion").number(vocabulary::schema_version);
    json.key("target").object([&] { write_target(manifest.target, json); });
    write_body(manifest);
    json.list("dependencies", dependencies, write_dependency, Layout::line_each);
  });
  auto written = json.finish();
  return written ? written : about(manifest.name, std::move(written.error()));
}

Result<std::string> write_manifest_json(const Manifest& manifest, const std::string& folder) {
  std::error_code error;
  const std::string start =
      folder.empty()
          ? manifest.links.base
          : (std::filesystem::weakly_canonical(std::filesystem::absolute(folder, error), error) /
             "")
                .parent_path()
                .string();
  if (error) return fail(ErrorKind::value, "cannot reach {}: {}", folder, error.message());
  Packaging moved;
  for (const Manifest* each : with_used(manifest)) moved.links[each] = rebased(each->links, start);
  return write_manifest_json(manifest, moved);
}

}  // namespace isthmus
