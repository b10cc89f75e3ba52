#include <expat.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cmath>

#include "models/core/error.hpp"
#include "sim/platform/description.hpp"

namespace egret {
namespace {

constexpr int kMaxXmlHosts = 1'000'000;
constexpr std::size_t kMaxXmlDepth = 200;

using XmlAttributes = std::map<std::string, std::string>;

std::vector<std::string> list_items(const std::string& list) {
  const boost::tokenizer<boost::char_separator<char>> items(list, boost::char_separator<char>(",;"));
  return {items.begin(), items.end()};
}

/// How many hosts a radical such as "0-99,120" names.
double radical_size(const std::string& radical) {
  double size = 0;
  for (const std::string& range : list_items(radical)) {
    const std::size_t dash = range.find('-');
    size += dash == std::string::npos ? 1 : std::abs(std::atof(&range[dash + 1]) - std::atof(range.c_str())) + 1;
  }
  return size;
}

/// The product of the sizes that give a torus, a fat tree or a dragonfly its hosts. Their parameters are
/// "X,Y,...", "LEVELS;DOWN,...;UP,...;LINKS,..." and "GROUPS,LINKS;CHASSIS,LINKS;ROUTERS,LINKS;NODES".
double topology_size(const std::string& topology, const std::string& parameters) {
  const std::vector<std::string> items = list_items(parameters);
  double size = 1;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const bool counts = topology == "TORUS" || (topology == "DRAGONFLY" && i % 2 == 0) ||
                        (topology == "FAT_TREE" && i > 0 && static_cast<double>(i) <= std::atof(items[0].c_str()));
    if (counts) size *= std::abs(std::atof(items[i].c_str()));
  }
  return size;
}

/// SimGrid lets blank lines and comments stand before the XML declaration, and Expat does not. No line changes its
/// number.
std::string with_declaration_first(std::string text) {
  const std::size_t begin = text.find("<?xml ");
  const std::size_t end = text.find("?>", begin);
  if (end == std::string::npos) return text;
  const int byte_order_mark = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  std::rotate(&text[byte_order_mark], &text[begin], &text[end + 2]);
  return text;
}

class XmlSurveyor {
 public:
  explicit XmlSurveyor(std::filesystem::path file) : file_(std::move(file)) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), on_open,
                          [](void* self, const char*) { static_cast<XmlSurveyor*>(self)->open_tags_.pop_back(); });
    XML_SetEndDoctypeDeclHandler(parser_.get(),
                                 [](void* self) { static_cast<XmlSurveyor*>(self)->survey_.has_doctype = true; });
  }

  XmlSurvey read(const std::string& text) {
    if (XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), 1) == XML_STATUS_OK)
      return std::move(survey_);
    if (error_) std::rethrow_exception(error_);
    refuse(fmt::format("not valid XML ({}); correct it", XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  }

 private:
  /// No exception may cross Expat's C frames.
  static void on_open(void* self, const char* tag, const char** pairs) {
    auto& surveyor = *static_cast<XmlSurveyor*>(self);
    try {
      XmlAttributes attributes;
      for (; *pairs != nullptr; pairs += 2) attributes[pairs[0]] = pairs[1];
      surveyor.open(tag, attributes);
    } catch (...) {
      surveyor.error_ = std::current_exception();
      XML_StopParser(surveyor.parser_.get(), XML_FALSE);
    }
  }

  [[noreturn]] void refuse(std::string_view problem) const {
    throw InputError("{}:{}: {}", file_.string(), XML_GetCurrentLineNumber(parser_.get()), problem);
  }

  void open(std::string_view tag, XmlAttributes& attributes) {
    const bool is_setting = !open_tags_.empty() && open_tags_.back() == "config";
    open_tags_.emplace_back(tag);
    if (open_tags_.size() > kMaxXmlDepth)
      refuse(fmt::format("nested more than {} levels deep; flatten it", kMaxXmlDepth));
    if (is_setting && !std::string_view(attributes["id"]).starts_with("contexts/")) {
      refuse(fmt::format("Egret configures the simulation itself; remove {} from <config>", quote(attributes["id"])));
    }
    if (tag == "actor" || tag == "process") refuse("Egret deploys its own actors; remove this one");
    if (tag == "trace_connect") refuse("<trace_connect> is not supported; give the host a speed_file");
    if (!attributes["state_file"].empty()) {
      refuse("state_file is not supported; remove it and describe outages with the failures.* parameters");
    }
    for (const char* key : {"bandwidth_file", "latency_file"}) {
      if (!attributes[key].empty()) survey_.link_profiles.insert(attributes[key]);
    }
    if (tag == "host" || tag == "peer") open_host(attributes);
    if (tag == "cabinet") count_hosts(radical_size(attributes["radical"]));
    if (tag == "cluster") open_cluster(attributes);
  }

  void open_host(XmlAttributes& attributes) {
    count_hosts(1);
    const std::string& profile = attributes[attributes.contains("speed_file") ? "speed_file" : "availability_file"];
    if (profile.empty()) return;
    if (!survey_.profiles.contains(profile))
      survey_.profiles[profile] = read_speed_profile(file_.parent_path() / profile);
    survey_.profile_of_host[attributes["id"]] = profile;
  }

  void open_cluster(XmlAttributes& attributes) {
    const std::string& topology = attributes["topology"];
    count_hosts(std::max(radical_size(attributes["radical"]), topology_size(topology, attributes["topo_parameters"])));
    const bool is_in_platform = open_tags_.size() == 2;
    if (is_in_platform && !topology.empty() && topology != "FLAT") survey_.has_lone_topology = true;
    std::vector<int>& sizes = survey_.torus_of_cluster[attributes["id"]];
    if (topology != "TORUS") return;
    for (const std::string& size : list_items(attributes["topo_parameters"])) sizes.push_back(std::atoi(size.c_str()));
  }

  void count_hosts(double more) {
    hosts_ += more;
    if (!(hosts_ <= kMaxXmlHosts))
      refuse(fmt::format("more than the limit of {} hosts; use a JSON platform", kMaxXmlHosts));
  }

  std::filesystem::path file_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr error_;
  XmlSurvey survey_;
  std::vector<std::string> open_tags_;
  double hosts_ = 0;
};

}  // namespace

XmlSurvey survey_xml(const std::filesystem::path& file, const std::string& text) {
  return XmlSurveyor(file).read(with_declaration_first(text));
}

}  // namespace egret
