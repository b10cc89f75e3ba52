#include "sim/run/variant.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <regex>

#include "models/core/error.hpp"

namespace egret {
namespace {

Variant read_tuned(const std::string& file) {
  const auto field = load_json(file, 1).find("variant");
  if (!field) throw InputError("{}: it names no variant; give the tuned.json of a tuning of one policy", file);
  const std::string& text = field->text();
  if (text.substr(0, text.find(':')).find(".json") != std::string::npos) field->fail("it must begin with a policy");
  return blaming(*field, [&] { return Variant::parse(text); });
}

}  // namespace

Variant Variant::parse(const std::string& text, const std::function<std::string(const std::string&)>& find_file) {
  const std::size_t colon = text.find(':');
  Variant variant{boost::trim_copy(text.substr(0, colon))};
  if (variant.policy.ends_with(".json")) variant = read_tuned(find_file(variant.policy));
  if (colon == std::string::npos) return variant;
  // A value may hold colons, as a time or a formula does.
  static const std::regex kBeforeKey(R"(:(?=\s*[A-Za-z]+\.[\w.]+\s*=(?!=)))");
  const std::string rest = text.substr(colon + 1);
  Settings own;
  for (std::sregex_token_iterator part(rest.begin(), rest.end(), kBeforeKey, -1), end; part != end; ++part)
    own.assign(part->str());
  for (const auto& [name, value] : own.given())
    variant.settings.set(name,
                         find_parameter(name).names_file(to_text(value)) ? find_file(to_text(value)) : to_text(value));
  return variant;
}

std::vector<std::string> Variant::split_list(const std::string& text) {
  std::vector<std::string> entries(1);
  int depth = 0;
  for (const char letter : text) {
    depth += static_cast<int>(letter == '(' || letter == '[') - static_cast<int>(letter == ')' || letter == ']');
    letter == ',' && depth <= 0 ? void(entries.emplace_back()) : entries.back().push_back(letter);
  }
  std::erase(entries, "");
  return entries;
}

void Variant::apply_to(RunSpec& spec) const {
  spec.policy = policy;
  for (const auto& [name, value] : settings.given()) spec.settings.set(name, to_text(value));
}

std::string Variant::text() const {
  std::string joined = policy;
  for (const auto& [name, value] : settings.given()) joined += ':' + name + '=' + to_text(value);
  return joined;
}

}  // namespace egret
