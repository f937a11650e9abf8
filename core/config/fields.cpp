#include <algorithm>

#include <fmt/format.h>

#include <ladon/fields.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/place.h"
#include "core/config/python.h"
#include "core/config/text.h"

namespace ladon {
namespace {

/// The keys that speak to `instantiate` and are no arguments.
bool is_reserved(std::string_view key) {
  return key == "_target_" || key == "_convert_" || key == "_recursive_" || key == "_partial_";
}

}  // namespace

Field& Field::help(std::string text) {
  help_ = std::move(text);
  return *this;
}

Field& Field::required() {
  required_ = true;
  return *this;
}

Field& Field::min(double lowest) {
  min_ = lowest;
  return *this;
}

Field& Field::max(double highest) {
  max_ = highest;
  return *this;
}

Field& Field::choices(List values) {
  choices_ = std::move(values);
  return *this;
}

Field& Field::alias(std::string name) {
  names_.push_back(std::move(name));
  return *this;
}

bool Field::answers_to(std::string_view name) const { return std::ranges::find(names_, name) != names_.end(); }

void Field::assign(const Config& node, Builder* builder) const {
  if (member_ == nullptr && choices_.empty()) return;
  if (required_ && node.value().is_null()) throw node.error("this is required, and cannot be null", {help_});
  if (member_ != nullptr) read_(member_, node, builder);
  if (choices_.empty() && !min_ && !max_) return;

  const Value value = member_ != nullptr ? write_(member_) : node.resolved();
  if (member_ != nullptr && value.is_null()) return;
  if (!choices_.empty() &&
      std::ranges::none_of(choices_, [&](const Value& choice) { return python::equal(choice, value); })) {
    std::vector<std::string> names;
    for (const Value& choice : choices_) names.push_back(to_inline_yaml(choice));
    throw node.error(fmt::format("expected {}{}, found {}", names.size() > 1 ? "one of " : "", text::join(names, ", "),
                                 found(value)),
                     {did_you_mean(to_inline_yaml(value), names), refusal_});
  }
  for (const Value& number : value.is_list() ? value.list() : List{value}) {
    if (!number.is_number()) continue;
    // Negated, so that NaN is out of bounds.
    if (min_ && !(number.number() >= *min_))
      throw node.error(fmt::format("expected at least {}, found {}", *min_, to_inline_yaml(number)), {help_});
    if (max_ && !(number.number() <= *max_))
      throw node.error(fmt::format("expected at most {}, found {}", *max_, to_inline_yaml(number)), {help_});
  }
}

void Field::assign(const Argument& argument, const Config& owner, Builder* builder) const {
  const auto refuse = [&](const std::string& why) {
    return owner.error(fmt::format("the argument '{}', which the program passes: {}", argument.name, why));
  };
  if (const Object* object = std::get_if<Object>(&argument.content)) {
    if (member_ == nullptr) return;
    if (required_ && !*object) throw refuse("this is required, and cannot be null");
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

Value Field::schema() const {
  Map schema{{"name", names_[0]}};
  if (names_.size() > 1) schema.set("aliases", List(names_.begin() + 1, names_.end()));
  if (member_ != nullptr) schema.set("type", type_().str());
  if (required_) schema.set("required", true);
  if (member_ != nullptr && !required_) schema.set("default", write_(member_));
  if (min_) schema.set("min", *min_);
  if (max_) schema.set("max", *max_);
  if (!choices_.empty()) schema.set("choices", choices_);
  if (!help_.empty()) schema.set("help", help_);
  return schema;
}

Field& Fields::add(std::string name) {
  if (find(name) != nullptr) throw std::logic_error(fmt::format("the field '{}' is described twice", name));
  return fields_.emplace_back().alias(std::move(name));
}

const Field* Fields::find(std::string_view name) const {
  const auto match = std::ranges::find_if(fields_, [name](const Field& field) { return field.answers_to(name); });
  return match == fields_.end() ? nullptr : &*match;
}

void Fields::idle(std::string name, const std::string& why) { add(std::move(name)).help("No effect: " + why); }

void Fields::only(std::string name, List accepted, std::string why) {
  Field& field = add(std::move(name)).choices(std::move(accepted)).help(why);
  field.refusal_ = std::move(why);
}

void Fields::check(std::function<void()> rule) { rules_.push_back(std::move(rule)); }

void Fields::read(const Config& node, Builder* builder, const Arguments& arguments, std::string_view owner) const {
  const auto index_of = [&](const std::string& name, const Origin& origin, const std::string& key) {
    if (const Field* field = find(name)) return static_cast<std::size_t>(field - fields_.data());
    std::vector<std::string> names;
    for (const Field& field : fields_) names.insert(names.end(), field.names_.begin(), field.names_.end());
    fail_at_key(origin, key, fmt::format("{} has no argument '{}'", owner, name),
                {names.empty() ? "it takes no arguments" : suggest(name, names, "its arguments")});
  };

  std::vector<std::variant<std::monostate, Config, const Argument*>> given(fields_.size());
  for (const auto& [name, child] : node.items()) {
    if (is_reserved(name)) continue;
    auto& slot = given[index_of(name, detail::Place::of(child)->key.origin(), child.key())];
    if (const Config* first = std::get_if<Config>(&slot)) {
      fail_at_key(child.origin(), child.key(),
                  fmt::format("this is another name for {}, which is given too", first->key()));
    }
    slot = child;
  }
  for (const Argument& argument : arguments) given[index_of(argument.name, node.origin(), node.key())] = &argument;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (!fields_[i].required_ || given[i].index() != 0) continue;
    throw node.error(fmt::format("{} needs the argument '{}'", owner, fields_[i].names_[0]), {fields_[i].help_});
  }

  // Plain values go first, so that a mistake in one is found before a model is loaded for another.
  for (const bool containers : {false, true}) {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const Field& field = fields_[i];
      if (const Config* child = std::get_if<Config>(&given[i])) {
        const bool may_build = field.member_ != nullptr &&
                               (field.type_().kind == Type::Kind::any || field.type_().kind >= Type::Kind::list);
        if (may_build == containers) field.assign(*child, builder);
      } else if (const auto* argument = std::get_if<const Argument*>(&given[i]); argument != nullptr && !containers) {
        field.assign(**argument, node, builder);
      }
    }
  }
  try {
    for (const auto& rule : rules_) rule();
  } catch (const ArgumentError& error) {
    blame(node, error);
  }
}

void Fields::blame(const Config& node, const ArgumentError& error) const {
  const Diagnostic& fault = error.diagnostic();
  const std::size_t head = std::min(fault.key.find_first_of(".["), fault.key.size());
  const Field* field = find(std::string_view(fault.key).substr(0, head));
  for (const std::string& name : field != nullptr ? field->names_ : std::vector{fault.key.substr(0, head)}) {
    const std::optional<Config> argument = node.find(name + fault.key.substr(head));
    if (argument && !argument->written().is_missing()) throw argument->error(fault.message, fault.notes);
  }
  throw node.error(fmt::format("{}: {}", fault.key, fault.message), fault.notes);
}

Value Fields::values() const {
  Map map;
  for (const Field& field : fields_) {
    if (field.member_ == nullptr) continue;
    map.set(field.names_[0], field.required_ ? "???" : field.write_(field.member_))
        .set_type(std::make_shared<Type>(field.type_()));
  }
  return map;
}

Value Fields::schema() const {
  List schema;
  for (const Field& field : fields_) schema.push_back(field.schema());
  return schema;
}

}  // namespace ladon
