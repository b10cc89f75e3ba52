#include <fmt/format.h>

#include <array>
#include <span>

#include "models/core/containers.hpp"
#include "sim/text/notices.hpp"
#include "sim/workload/accounting/accounting.hpp"
#include "sim/workload/formats.hpp"

namespace egret {
namespace {

/// Its date, its type, the job's id, and the message. Only the message may hold a semicolon.
using PbsRecord = std::array<std::string_view, 4>;

std::optional<PbsRecord> cut_record(std::string_view line) {
  PbsRecord parts;
  for (std::string_view& part : std::span(parts).first(3)) {
    const std::size_t end = line.find(';');
    if (end == std::string_view::npos) return std::nullopt;
    part = trimmed(line.substr(0, end));
    line.remove_prefix(end + 1);
  }
  parts[3] = line;
  const bool has_date = std::ranges::count(parts[0], '/') == 2 && std::ranges::count(parts[0], ':') == 2;
  return has_date && parts[1].size() == 1 ? std::optional(parts) : std::nullopt;
}

/// "8gb", "512mw" or bytes.
std::optional<double> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number(text.substr(0, digits));
  double unit = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t", "p"}) {
    const bool is_words = is_word(text.substr(digits), prefix + 'w');
    if (number && (is_words || is_word(text.substr(digits), prefix + 'b') || is_word(text.substr(digits), prefix)))
      return std::min(*number * unit * (is_words ? 8 : 1), kMaxJobBytes);
    unit *= 1024;
  }
  return std::nullopt;
}

/// The KEY=VALUE pairs of a message. A value with blanks stands in quotes.
class Attributes {
 public:
  explicit Attributes(std::string_view message) {
    for (std::size_t begin = 0, end = 0; begin < message.size(); begin = end + 1) {
      end = std::min(message.find(' ', begin), message.size());
      const std::size_t equals = begin + message.substr(begin, end - begin).find('=');
      if (equals < begin || equals >= end) continue;
      std::string_view value = message.substr(equals + 1, end - equals - 1);
      if (value.starts_with('"') || value.starts_with('\'')) {
        if (const std::size_t closing = message.find(value.front(), equals + 2); closing != std::string_view::npos) {
          value = message.substr(equals + 2, closing - equals - 2);
          end = closing;
        }
      }
      pairs_.emplace_back(message.substr(begin, equals - begin), value);
    }
  }

  std::string_view operator[](std::string_view key) const {
    const auto found = std::ranges::find(pairs_, key, &Pair::first);
    return found == pairs_.end() ? std::string_view() : found->second;
  }
  bool repeats(std::string_view key) const { return std::ranges::count(pairs_, key, &Pair::first) > 1; }

  std::optional<int> count(std::string_view key) const { return field_count(key, (*this)[key]); }
  std::optional<double> size(std::string_view key) const { return field_value(key, (*this)[key], parse_size, "8gb"); }
  std::optional<Seconds> time(std::string_view key) const {
    const auto value = field_value(key, (*this)[key], sacct::parse_time, "seconds since 1970");
    return value > 0 ? value : std::nullopt;
  }
  std::optional<Seconds> duration(std::string_view key) const {
    const auto parse = [](std::string_view text) {
      const auto seconds = parse_number(text);
      return seconds >= 0 && seconds <= kMaxLogSeconds ? seconds : sacct::parse_duration(text);
    };
    return field_value(key, (*this)[key], parse, "HH:MM:SS or seconds");
  }

 private:
  using Pair = std::pair<std::string_view, std::string_view>;
  std::vector<Pair> pairs_;
};

/// Torque's request, such as "2:ppn=4:gpus=1:fast+n07:ppn=2".
struct NodeRequest {
  explicit NodeRequest(std::string_view text) {
    const std::vector<std::string_view> chunks = split_cells(text.substr(0, text.find('#')), '+');
    for (const std::string_view chunk : chunks) {
      const std::vector<std::string_view> words = split_cells(chunk, ':');
      if (words.empty()) continue;
      const double count = parse_number(words[0]) ? field_count(kKey, words[0]).value_or(0) : 1;
      double per_node = 1;
      int own_gpus = 0;
      for (const std::string_view word : std::span(words).subspan(1)) {
        if (word.starts_with("ppn=")) per_node = field_count(kKey, word.substr(4)).value_or(1);
        if (word.starts_with("gpus=")) gpus += count * (own_gpus = field_count(kKey, word.substr(5)).value_or(0));
        const bool is_gpu_mode = word.starts_with("exclusive_") || word == "shared" || word == "default";
        if (chunks.size() == 1 && word.find('=') == std::string_view::npos && !is_gpu_mode)
          features.append(features.empty() ? "" : "&").append(word);
      }
      slices.push_back({static_cast<int>(count), static_cast<int>(per_node), own_gpus});
      nodes += count;
      cores += count * per_node;
    }
    if (std::max(cores, gpus) > kMaxJobCores)
      throw BadLine("{}: {} is above the limit of 1e8; correct it", kKey, quote(text));
  }

  static constexpr std::string_view kKey = "Resource_List.nodes";
  double nodes = 0;
  double cores = 0;
  double gpus = 0;
  std::string features;
  std::vector<Slices> slices;
};

/// PBS's request, such as "1:ncpus=2:mem=8gb+2:ncpus=8:ngpus=1".
std::vector<Slices> chunks_in(std::string_view select) {
  constexpr std::string_view kKey = "Resource_List.select";
  std::vector<Slices> chunks;
  for (const std::string_view text : split_words(select, "+")) {
    Slices& chunk = chunks.emplace_back(Slices{1, 1});
    for (const std::string_view word : split_words(text, ":")) {
      const std::string_view value = word.substr(word.find('=') + 1);
      if (parse_number(word)) chunk.nodes = count_or_zero(kKey, word);
      if (word.starts_with("ncpus=")) chunk.cores = count_or_zero(kKey, value);
      if (word.starts_with("ngpus=")) chunk.gpus = count_or_zero(kKey, value);
      if (word.starts_with("mem="))
        chunk.memory = static_cast<Bytes>(field_value(kKey, value, parse_size, "8gb").value_or(0));
    }
  }
  return chunks;
}

/// What a job that asked for unlike chunks has of each host. Chunks that share a host count as one.
std::vector<Slices> slices_of(std::vector<Slices> chunks, std::string_view exec_host, std::size_t hosts) {
  std::erase_if(chunks, [](const Slices& chunk) { return chunk.nodes == 0; });
  const auto differ = [](const Slices& one, const Slices& other) {
    return std::tie(one.cores, one.gpus, one.memory) != std::tie(other.cores, other.gpus, other.memory);
  };
  if (std::ranges::adjacent_find(chunks, differ) == chunks.end()) return {};
  if (std::ranges::count(chunks, 0, &Slices::memory) > 0) {
    for (Slices& chunk : chunks) chunk.memory = 0;
  }
  std::vector<std::string_view> places = split_words(exec_host, "+");
  std::size_t count = 0;
  for (const Slices& chunk : chunks) count += chunk.nodes;
  if (count == hosts || places.empty())
    return std::ranges::count(chunks, 0, &Slices::cores) == 0 ? chunks : std::vector<Slices>();
  if (count != places.size()) return {};
  std::map<std::string_view, Slices> by_host;
  auto place = places.begin();  // PBS lists a place for each chunk, in their order.
  for (const Slices& chunk : chunks) {
    for (int copy = 0; copy < chunk.nodes; ++copy, ++place) {
      Slices& own = by_host.try_emplace(place->substr(0, place->find('/')), Slices{1, 0}).first->second;
      own = {1, std::min(own.cores + chunk.cores, kMaxJobCores), std::min(own.gpus + chunk.gpus, kMaxJobCores),
             std::min<Bytes>(own.memory + chunk.memory, kMaxJobBytes)};
    }
  }
  return map_to_vector(by_host, [](const auto& host) { return host.second; });
}

/// The distinct hosts of "n1/0-3+n2/0*4".
std::vector<std::string_view> hosts_of(std::string_view exec_host) {
  std::vector<std::string_view> hosts = split_cells(exec_host, '+');
  for (std::string_view& host : hosts) host = host.substr(0, host.find('/'));
  std::ranges::sort(hosts);
  hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
  return hosts;
}

std::optional<int> first_count(std::initializer_list<std::optional<double>> counts) {
  const auto* const found = std::ranges::find_if(counts, [](const auto& count) { return count > 0; });
  return found == counts.end() ? std::nullopt : std::optional(static_cast<int>(**found));
}

std::optional<sacct::Memory> memory_of(const Attributes& job, WorkloadBuilder& builder) {
  using enum sacct::Memory::Per;
  for (const auto& [key, per] : {std::pair{"Resource_List.mem", kJob},
                                 {"Resource_List.pmem", kCore},
                                 {"Resource_List.vmem", kJob},
                                 {"Resource_List.pvmem", kCore}}) {
    const auto bytes = job.size(key);
    if (!bytes) continue;
    if (std::string_view(key).ends_with("vmem")) builder.count_repair("no request for mem, that for vmem used");
    return sacct::Memory{*bytes, per};
  }
  return std::nullopt;
}

void add_attempt(std::string_view id, std::uint32_t line, const Attributes& job, Fate fate, AccountingLog& log) {
  if (job.repeats("ctime")) throw BadLine("the line holds two records; give each a line");
  if (job["end"].empty()) throw BadLine("the record is cut short before its end=; complete it or delete the line");
  const NodeRequest request(job[NodeRequest::kKey]);
  const std::vector<std::string_view> hosts = hosts_of(job["exec_host"]);
  const std::string node_list = fmt::to_string(fmt::join(hosts, ","));
  const auto gpus = first_count({job.count("Resource_List.ngpus"), request.gpus, job.count("Resource_List.gpus")});
  const auto walltime = job.duration("resources_used.walltime");
  log.add({.id = id,
           .line = line,
           .fate = job.time("start") ? fate : Fate::kNeverStarted,
           .submit = job.time(job["ctime"].empty() ? "qtime" : "ctime"),
           .eligible = job.time("etime"),
           .start = job.time("start"),
           .end = job.time("end"),
           .run_time = walltime,
           .limit = job.duration("Resource_List.walltime"),
           .requested = {.cores = first_count(
                             {job.count("Resource_List.ncpus"), request.cores, job.count("Resource_List.procs")}),
                         .nodes = first_count({job.count("Resource_List.nodect"), request.nodes}),
                         .memory = memory_of(job, log.builder()),
                         .gpus = AccountingRecord::Gpus{gpus.value_or(0)}},
           .allocated = {.cores = first_count({job.count("total_execution_slots"), job.count("resources_used.ncpus")}),
                         .nodes = first_count({static_cast<double>(hosts.size())})},
           .used_memory = job.size("resources_used.mem").value_or(0),
           .exclusive = job["Resource_List.place"].find("excl") != std::string_view::npos ||
                        is_word(job["Resource_List.naccesspolicy"], "singlejob"),
           .user = job["user"],
           .name = job["jobname"],
           .partition = job["queue"],
           .account = job["account"],
           .constraints = request.features,
           .node_list = node_list,
           .slices =
               slices_of(job["Resource_List.select"].empty() ? request.slices : chunks_in(job["Resource_List.select"]),
                         job["exec_host"], hosts.size())});
}

}  // namespace

bool looks_like_pbs(std::string_view start) {
  constexpr std::size_t kLinesLookedAt = 20;
  return std::ranges::any_of(first_lines(start, kLinesLookedAt),
                             [](auto line) { return cut_record(line).has_value(); });
}

Workload read_pbs(TextInput& input, const Settings& settings) {
  AccountingLog log(input.name(), "PBS", settings);
  std::int64_t others = 0;
  log.builder().read_lines(input, [&](std::string_view line) {
    if (is_empty_row(line) || line.starts_with('#')) return;
    const auto record = cut_record(line);
    if (!record) throw BadLine("{} is not DATE;TYPE;ID;MESSAGE; correct it or delete the line", quote(line));
    const auto [date, type, id, message] = *record;
    // Torque's record of a rerun is empty, and PBS's describes the attempt that was lost.
    const bool is_lost_attempt = type == "R" && message.find("end=") != std::string_view::npos;
    if (type != "E" && !is_lost_attempt) {
      ++others;
    } else if (id.find("[]") != std::string_view::npos) {
      log.builder().skip(id, input.line_number(), "the summary of an array, whose tasks have their own records");
    } else {
      add_attempt(id, input.line_number(), Attributes(message), is_lost_attempt ? Fate::kRequeued : Fate::kEnded, log);
    }
  });
  if (others > 0)
    log.builder().add_notice(
        as_detail(fmt::format("records left out because they are not of a job's end: {}", others)));
  return log.finish();
}

}  // namespace egret
