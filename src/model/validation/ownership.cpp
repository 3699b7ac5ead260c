// Checks the words that say who owns what, and for how long.
#include <algorithm>
#include <set>

#include "model/validation/context.hpp"

namespace isthmus::validation {
namespace {

bool is_handle(const Parameter& parameter) { return parameter.type.kind == TypeKind::handle; }

/// Null after a fault.
Parameter* bind_anchor(Context& context, Method& method, Anchor& anchor) {
  const auto found = std::ranges::find(method.parameters, anchor.name, &Parameter::name);
  if (found != method.parameters.end()) {
    anchor.index = static_cast<std::uint32_t>(found - method.parameters.begin());
    return is_faulty(found->type) ? nullptr : &*found;
  }
  if (anchor.name == "result" && anchor.kind == Anchor::Kind::parameter) {
    anchor.kind = Anchor::Kind::result;
    return is_faulty(method.result.type) ? nullptr : &method.result;
  }
  NearestMatch nearest(anchor.name);
  for (const Parameter& parameter : method.parameters) nearest.consider(parameter.name);
  for (const std::string_view word : {"result", "forever", "once"}) nearest.consider(word);
  context.error(anchor.span, text("unknown parameter `{}`", anchor.name), nearest.suggestion());
  return nullptr;
}

void bind_handle_anchor(Context& context, Method& method, Anchor& anchor, bool may_be_new) {
  const Parameter* target = bind_anchor(context, method, anchor);
  if (target == nullptr) return;
  const bool is_new = target->is_result || target->direction == Direction::out;
  if (!is_handle(*target) || target->computed != nullptr) {
    context.error(anchor.span, text("`{}` is not a handle", anchor.name),
                  "only a handle has a lifetime to tie this to");
  } else if (is_new ? !may_be_new : target->ownership == Ownership::consumed) {
    context.error(anchor.span, text("`{}` is not open both before and after the call", anchor.name),
                  "name a handle that the caller passes and keeps");
  }
}

void bind_notifier(Context& context, Method& method, Anchor& anchor) {
  Parameter* notifier = bind_anchor(context, method, anchor);
  if (notifier == nullptr) return;
  if (notifier->type.kind != TypeKind::function || notifier->direction != Direction::in ||
      notifier->ownership != Ownership::unstated || notifier->computed != nullptr) {
    context.error(anchor.span, text("`{}` cannot be a destroy notifier", anchor.name),
                  text("declare it as `{}: fn(_: Ptr)`", anchor.name));
  }
  notifier->is_notifier = true;
}

void check_kept(Context& context, Method& method, Parameter& parameter) {
  Anchor& anchor = parameter.anchor;
  const bool is_callback = parameter.type.kind == TypeKind::function;
  const bool is_pointer = parameter.type.pins() && parameter.type.kind != TypeKind::unit;
  if (!is_pointer || parameter.computed != nullptr || parameter.direction != Direction::in) {
    context.error(parameter.span, text("C cannot keep `{}`", parameter.name),
                  "`kept` is for a string, buffer, struct, handle or callback that is passed in");
  } else if (anchor.kind == Anchor::Kind::once && !is_callback) {
    context.error(anchor.span, "`kept(once)` is for callbacks");
  } else if (anchor.is_exclusive && (!is_callback || anchor.kind != Anchor::Kind::parameter)) {
    context.error(anchor.span, "`exclusive` is for a callback that a handle keeps",
                  "remove the word");
  } else if (anchor.kind == Anchor::Kind::until) {
    bind_notifier(context, method, anchor);
    if (parameter.latest) bind_handle_anchor(context, method, *parameter.latest, false);
  } else if (anchor.kind == Anchor::Kind::parameter) {
    bind_handle_anchor(context, method, anchor, true);
  }
}

/// A `while` or a `finally` runs long after the call, when only the two handles are still known.
void check_later(Context& context, const Method& method, const Parameter& kept,
                 const Expression* later, std::string_view word) {
  if (later == nullptr) return;
  if (!is_handle(kept) || kept.anchor.kind != Anchor::Kind::parameter || kept.replaces ||
      method.name.empty()) {
    return context.error(later->span,
                         text("`{}` is for a handle that another parameter keeps", word),
                         text("write `kept(x, {} …)` on a handle, without `replaces`", word));
  }
  const Parameter& keeper = method.parameters[kept.anchor.index];
  if (keeper.name != kept.anchor.name || !is_handle(keeper)) return;  // That has been reported.
  if (keeper.direction != Direction::in) {
    context.error(later->span, text("`{}` needs a keeper that the caller passes", word));
  } else if (kept.type.handle->same_thread && !keeper.type.handle->same_thread) {
    context.error(later->span,
                  text("`{}` is `same_thread`, and this may run on any thread", kept.name),
                  text("make `{}` `same_thread` too", keeper.type.handle->name));
  }
  for_each_node(later, [&](const Expression& node) {
    if (node.kind != ExpressionKind::parameter) return;
    if (const Parameter* named = &method.parameters[node.index]; named == &kept || named == &keeper)
      return;
    context.error(node.span, text("`{}` is gone by the time that `{}` runs", node.name, word),
                  text("use only `{}` and `{}`", keeper.name, kept.name));
  });
}

void check_released(Context& context, Method& method, Parameter& parameter) {
  Anchor& anchor = parameter.anchor;
  if (!is_handle(parameter) || parameter.computed != nullptr || method.name.empty()) {
    context.error(parameter.span, "only a handle that a script passes in can be `released`",
                  "for a setter of anything else, write `kept(x, replaces)`");
  } else if (anchor.kind > Anchor::Kind::forever) {
    context.error(anchor.span, "`released` takes a handle parameter, or `forever`");
  } else if (anchor.kind == Anchor::Kind::parameter) {
    bind_handle_anchor(context, method, anchor, false);
  }
}

/// Words on what the caller passes.
void check_passed(Context& context, Method& method, Parameter& parameter) {
  const bool in_function_type = method.name.empty();
  switch (parameter.ownership) {
    case Ownership::unstated: break;
    case Ownership::kept:
      check_kept(context, method, parameter);
      check_later(context, method, parameter, parameter.kept_while, "while");
      return check_later(context, method, parameter, parameter.finally, "finally");
    case Ownership::released: return check_released(context, method, parameter);
    case Ownership::consumed:
      if (is_handle(parameter) && parameter.computed == nullptr) break;
      return context.error(parameter.span, "only a handle that is passed in can be `consumed`");
    case Ownership::scoped:
      if (parameter.type.kind == TypeKind::function) break;
      return context.error(parameter.span, "`scoped` is for callbacks",
                           "anything else lasts for the call already");
    default:
      if (in_function_type && parameter.ownership == Ownership::owned && is_handle(parameter))
        break;
      return context.error(parameter.span,
                           "`owned` and `borrowed` are for results and `out` values",
                           "for an argument, write `consumed` or `kept(…)`");
  }
}

void check_release(Context& context, const std::string& name, Span span) {
  const auto declared = context.names.methods.find(name);
  if (declared == context.names.methods.end() ||
      std::ranges::count_if(declared->second->parameters, &Parameter::is_visible) == 1)
    return;
  context.error(span, text("`{}` cannot release it: a release takes only the value", name),
                "give its other parameters an `= expr`");
}

void check_received_handle(Context& context, Method& method, Parameter& value) {
  const Handle& handle = *value.received_type().handle;
  const bool is_out = value.direction == Direction::out && !value.is_allocated();
  if (value.ownership == Ownership::owned && value.release.empty())
    check_release(context, handle.release, value.span);
  if (value.ownership == Ownership::unstated) {
    context.error(value.type.span, text("who owns this `{}`?", handle.name),
                  "write `owned`, `borrowed(x)` or `borrowed(forever)`");
  } else if (value.ownership == Ownership::borrowed) {
    if (value.anchor.kind == Anchor::Kind::parameter) {
      bind_handle_anchor(context, method, value.anchor, false);
    }
  } else if (handle.form == HandleForm::allocated && !is_out) {
    context.error(value.type.span, text("we allocate a `{}`, so C cannot give us one", handle.name),
                  "receive it as `out owned`, or declare the handle with `= ref`");
  } else if (handle.release.empty() && value.release.empty() && !handle.has_finalizers &&
             handle.form != HandleForm::allocated) {
    context.error(value.type.span, text("nothing can release an owned `{}`", handle.name),
                  "add `free(f)` to the handle, or write `owned(f)` here");
  }
}

/// Words on a result or an `out` value.
void check_received(Context& context, Method& method, Parameter& value) {
  const Ownership ownership = value.ownership;
  const TypeKind kind = value.received_type().kind;
  check_release(context, value.release, value.span);
  const bool is_copied =
      !value.is_allocated() && (value.type.is_sequence() || kind == TypeKind::reference);
  if (ownership != Ownership::unstated && ownership != Ownership::owned &&
      ownership != Ownership::borrowed) {
    context.error(value.span,
                  ownership == Ownership::released
                      ? "`released` is for what is passed in"
                      : "`consumed`, `kept` and `scoped` are for what is passed in",
                  "what we receive is `owned` or `borrowed(…)`");
  } else if (ownership == Ownership::borrowed && value.anchor.kind > Anchor::Kind::forever) {
    context.error(value.anchor.span, "`borrowed` takes a handle parameter, or `forever`");
  } else if (kind == TypeKind::handle) {
    check_received_handle(context, method, value);
  } else if (ownership != Ownership::unstated && !is_copied) {
    context.error(value.span, text("a `{}` has no owner to state", spell(value.type)),
                  "to own a pointer without copying it, declare a `handle`");
  } else if (ownership == Ownership::owned && value.release.empty()) {
    context.error(value.span, "a copied value needs its release function named",
                  "write `owned(free)`, or the library's own");
  }
}

void check_words(Context& context, Method& method, Parameter& parameter) {
  if (is_faulty(parameter.type)) return;
  const bool is_received = parameter.is_result || parameter.direction == Direction::out;
  if (is_received) {
    check_received(context, method, parameter);
  } else {
    check_passed(context, method, parameter);
    if (parameter.type.kind == TypeKind::function && parameter.computed == nullptr) {
      check_callback(context, parameter.type);
    }
  }
  for (Anchor& anchor : parameter.needs) {
    if (is_received && is_handle(parameter) && parameter.ownership == Ownership::owned) {
      bind_handle_anchor(context, method, anchor, false);
    } else {
      context.error(anchor.span, "`needs` is for an `owned` handle that we receive");
    }
  }
  if (parameter.raises != nullptr && (is_received || parameter.type.kind != TypeKind::function)) {
    context.error(parameter.raises->span, "`raises` is for callbacks");
  }
}

/// By then C has freed it.
void check_unused_after_call(Context& context, const Method& method, const Expression* expression) {
  for_each_node(expression, [&](const Expression& node) {
    if (node.kind != ExpressionKind::parameter ||
        method.parameters[node.index].ownership != Ownership::consumed)
      return;
    context.error(node.span, text("`{}` is consumed, so it is gone after the call", node.name),
                  "use another handle, or `result`");
  });
}

void check_callback_output(Context& context, const Parameter& output) {
  const Type& type = output.type;
  if (is_faulty(type) || !type.pins() || type.kind == TypeKind::unit ||
      type.kind == TypeKind::raw_pointer || output.ownership != Ownership::unstated ||
      (output.is_allocated() && (type.kind == TypeKind::string || !type.element->pins()))) {
    return;
  }
  context.error(type.span, text("who owns the `{}` that this callback returns?", spell(type)),
                "write `owned(free)` to give C a copy, or `borrowed(forever)`; or return a `Ptr`");
}

}  // namespace

void consume_in_releases(Context& context) {
  std::set<std::pair<const Handle*, std::string_view>> releases;
  const auto note = [&](const Handle* handle, std::string_view release) {
    if (handle == nullptr || release.empty()) return;
    const auto declared = context.names.methods.find(release);
    releases.emplace(handle,
                     declared == context.names.methods.end() ? release : declared->second->symbol);
  };
  for (const auto* methods : {&context.manifest.methods, &context.manifest.function_types}) {
    for (const Method& method : *methods) {
      note(method.result.type.handle, method.result.release);
      for (const Parameter& parameter : method.parameters) {
        const Handle* handle = parameter.received_type().handle;
        if (handle == nullptr) continue;
        note(handle, parameter.release);
        note(handle, handle->release);
      }
    }
  }
  for (Method& method : context.manifest.methods) {
    const auto released = std::ranges::find_if(method.parameters, [&](const Parameter& parameter) {
      return is_handle(parameter) && parameter.is_visible() &&
             releases.contains({parameter.type.handle, method.symbol});
    });
    if (released != method.parameters.end()) released->ownership = Ownership::consumed;
  }
}

void check_callback(Context& context, const Type& type) {
  check_callback_output(context, type.function->result);
  for (const Parameter& parameter : type.function->parameters) {
    if (parameter.direction != Direction::in) check_callback_output(context, parameter);
  }
}

void check_ownership(Context& context, Method& method) {
  for (Parameter& parameter : method.parameters) check_words(context, method, parameter);
  check_words(context, method, method.result);
  for (const Parameter& parameter : method.parameters) {
    check_unused_after_call(context, method, parameter.used);
    if (parameter.is_cell()) check_unused_after_call(context, method, parameter.type.length);
  }
  for (const Expression* ok : method.success.ok) check_unused_after_call(context, method, ok);
  check_unused_after_call(context, method, method.success.code);
  check_unused_after_call(context, method, method.success.message);
  check_unused_after_call(context, method, method.result.type.length);
  for (Anchor& anchor : method.invalidates) bind_handle_anchor(context, method, anchor, false);
}

}  // namespace isthmus::validation
