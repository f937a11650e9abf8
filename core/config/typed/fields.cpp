#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include <ladon/fields.h>

#include "core/config/typed/arguments.h"
#include "core/config/typed/collection.h"
#include "core/config/typed/fit.h"

namespace ladon {

Field& Field::help(std::string text) {
  parameter_.help = std::move(text);
  return *this;
}

Field& Field::required() {
  parameter_.is_required = true;
  return *this;
}

Field& Field::min(double lowest) {
  parameter_.lower = bound(lowest, true);
  return *this;
}

Field& Field::max(double highest) {
  parameter_.upper = bound(highest, true);
  return *this;
}

Field& Field::above(double value) {
  parameter_.lower = bound(value, false);
  return *this;
}

Field& Field::below(double value) {
  parameter_.upper = bound(value, false);
  return *this;
}

/// A float is compared by its shortest spelling, so 0.7f must bound it as 0.7 does.
Parameter::Bound Field::bound(double value, bool is_inclusive) const {
  const bool is_float = member_ != nullptr && std::ranges::any_of(nested_types(type_()), &Type::is_single_precision);
  return {is_float ? detail::widen(static_cast<float>(value)) : value, is_inclusive};
}

Field& Field::choices(List values) {
  parameter_.choices = std::move(values);
  return *this;
}

Field& Field::alias(std::string name) {
  parameter_.names.push_back(std::move(name));
  return *this;
}

void Field::assign(const Config& node, Builder* builder) const {
  if (member_ == nullptr) {
    if (has_limits(parameter_)) check_limits(parameter_, node.resolved(), node);
    return;
  }
  check_presence(parameter_, node);
  read_(member_, node, builder);
  if (!has_limits(parameter_)) return;
  Parameter typed = parameter_;
  typed.type = type_();
  // A set has lost the order of its elements, which an error needs to point at the right one.
  if (holds_kind(*typed.type, Type::Kind::set)) check_fit(node, typed, lookup_in(builder));
  if (const Value value = write_(member_, nullptr); !value.is_null()) check_limits(typed, value, node);
}

void Field::assign(const Argument& argument, const Config& owner, Builder* builder) const {
  const auto refuse = [&](const std::string& why) {
    return owner.error(fmt::format("the argument '{}', which the program passes: {}", argument.name, why));
  };
  if (const Object* object = std::get_if<Object>(&argument.content)) {
    if (member_ == nullptr) return;
    if (parameter_.is_required && !*object) throw refuse("this is required, and cannot be null");
    if (adopt_ == nullptr)
      throw refuse("this argument owns its object alone, so it cannot take a shared one; pass a map with a _target_");
    if (!adopt_(member_, *object))
      throw refuse(fmt::format("expected {}, found {}", type_().str(), type_name(object->type())));
    return;
  }
  try {
    assign(Config(std::get<Value>(argument.content)), builder);
  } catch (const ConfigError& error) {
    throw refuse(error.what());
  }
}

Field& Fields::add(std::string name) {
  if (find(name) != nullptr) throw std::logic_error(fmt::format("the field '{}' is described twice", name));
  constexpr std::size_t usual_count = 8;  // A Field is large, and slow to move.
  fields_.reserve(usual_count);
  return fields_.emplace_back().alias(std::move(name));
}

const Field* Fields::find(std::string_view name) const {
  const auto match =
      std::ranges::find_if(fields_, [name](const Field& field) { return field.parameter_.answers_to(name); });
  return match == fields_.end() ? nullptr : &*match;
}

void Fields::idle(std::string name, const std::string& why) { add(std::move(name)).help("No effect: " + why); }

void Fields::only(std::string name, List accepted, std::string why) {
  Field& field = add(std::move(name)).choices(std::move(accepted)).help(why);
  field.parameter_.refusal = std::move(why);
}

void Fields::check(std::function<void()> rule) { rules_.push_back(std::move(rule)); }

void Fields::read(const Config& node, Builder* builder, const Arguments& arguments, std::string_view owner) const {
  std::vector<const Parameter*> parameters;
  parameters.reserve(fields_.size());
  for (const Field& field : fields_) parameters.push_back(&field.parameter_);
  const Match match = match_arguments(parameters, node, arguments, owner);
  match.throw_first_fault();

  // Plain values go first, so that a mistake in one is found before a model is loaded for another.
  std::vector<std::size_t> later;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    if (const auto* argument = std::get_if<const Argument*>(&match.given[i])) field.assign(**argument, node, builder);
    const Config* child = std::get_if<Config>(&match.given[i]);
    if (child == nullptr) continue;
    const Value& written = child->written();
    if (written.is_container() ||
        (written.is_interpolation() && field.member_ != nullptr && !field.type_().is_scalar())) {
      later.push_back(i);
    } else {
      field.assign(*child, builder);
    }
  }
  for (const std::size_t i : later) fields_[i].assign(std::get<Config>(match.given[i]), builder);
  try {
    for (const auto& rule : rules_) rule();
  } catch (const ArgumentError& error) {
    blame(node, error);
  }
}

void Fields::blame(const Config& node, const ArgumentError& error) const {
  const Diagnostic& fault = error.diagnostic();
  const std::size_t head = std::min(fault.key.find_first_of(".["), fault.key.size());
  std::vector<std::string> places = {fault.key.substr(0, head)};
  if (const Field* field = find(places[0])) {
    places = field->parameter_.names;
    places.push_back(fmt::format("_args_.{}", field - fields_.data()));
  }
  for (const std::string& place : places) {
    const std::optional<Config> argument = node.find(place + fault.key.substr(head));
    if (argument && !argument->written().is_missing()) throw argument->error(fault.message, fault.notes);
  }
  throw node.error(fmt::format("{}: {}", fault.key, fault.message), fault.notes);
}

void Fields::rebind(const void* from, const void* to, std::size_t size) {
  for (Field& field : fields_) {
    if (field.member_ == nullptr) continue;
    const auto offset = reinterpret_cast<std::uintptr_t>(field.member_) - reinterpret_cast<std::uintptr_t>(from);
    if (offset >= size) {
      throw Error(fmt::format("the field '{}' must lie in its struct, since the struct cannot be copied",
                              field.parameter_.names[0]));
    }
    field.member_ = const_cast<char*>(static_cast<const char*>(to)) + offset;
  }
}

Value Fields::defaults() const {
  Map map;
  for (const Parameter& parameter : parameters()) {
    if (!parameter.type) continue;
    map.set(parameter.names[0], parameter.is_required ? "???" : parameter.fallback)
        .set_type(std::make_shared<Type>(*parameter.type));
  }
  return map;
}

Value Fields::values(const Builder& builder) const {
  Map map;
  for (const Field& field : fields_) {
    if (field.member_ != nullptr) map.set(field.parameter_.names[0], field.write_(field.member_, &builder));
  }
  return map;
}

std::vector<Parameter> Fields::parameters() const {
  std::vector<Parameter> parameters;
  for (const Field& field : fields_) {
    Parameter& parameter = parameters.emplace_back(field.parameter_);
    if (field.member_ == nullptr) continue;
    parameter.type = field.type_();
    if (!parameter.is_required) parameter.fallback = field.write_(field.member_, nullptr);
  }
  return parameters;
}

}  // namespace ladon
