#include <cctype>
#include <nlohmann/json.hpp>

#include "sim/text/cells.hpp"
#include "sim/workload/table/mapping.hpp"

namespace egret {
namespace {

using Proposal = nlohmann::ordered_json;
using Samples = std::vector<std::string>;

constexpr std::size_t kRowsSampled = 1000;

/// For each field, what tables call it, likeliest first: in lower case, without marks, and less a unit at the end.
constexpr std::array<std::string_view, Mapping::kFieldCount> kUsualNames{
    "jobid id jobidraw idjob jobuniqueid jobnumber job",
    "submit submittime submissiontime timesubmit submitted submission ctime qtime queuedtimestamp arrival arrivaltime",
    "eligible eligibletime timeeligible etime",
    "start starttime startingtime timestart started starttimestamp",
    "end endtime finishtime timeend ended finish endtimestamp",
    "wait waittime waitingtime queuetime queuewait",
    "runtime elapsed elapsedraw elapsedtime executiontime duration wallclockused",
    "limit timelimit timelimitraw requestedtime wallclockreq reqtime walltimereq reqwalltime walltimelimit walltime",
    "cores alloccpus ncpus cpus numcpus numcores numcoresalloc cpusalloc processors procs coresused cpunum",
    "requestedcores reqcpus cpusreq processorsreq numcoresreq coresrequested requestednumberofresources",
    "nodes nnodes allocnodes numnodes numnodesalloc nodesalloc nodesused nodesreq reqnodes nodenum",
    "gpus gpu ngpus ngpu numgpus numgpu numgpusalloc gpusalloc gpusreq reqgpus gpunum gpucount numchips",
    "memory mem reqmem memreq reqmemtotal memalloc",
    "resources alloctres tresalloc reqtres tresreq",
    "state jobstate finalstatus",
    "user username userid iduser uid owner",
    "name jobname executable",
    "partition queue queuename partitionid",
    "account accountid project tenant",
    "qos",
    "reservation",
    "constraints features",
    "cluster clustername"};

struct UnitEnding {
  std::string_view ending;
  std::string_view unit;
};
constexpr std::array<UnitEnding, 15> kUnitEndings{{{"", ""},
                                                   {"s", "s"},
                                                   {"sec", "s"},
                                                   {"seconds", "s"},
                                                   {"ms", "ms"},
                                                   {"us", "us"},
                                                   {"min", "min"},
                                                   {"minutes", "min"},
                                                   {"h", "h"},
                                                   {"hours", "h"},
                                                   {"bytes", "B"},
                                                   {"kb", "KiB"},
                                                   {"mb", "MiB"},
                                                   {"gb", "GiB"},
                                                   {"gib", "GiB"}}};

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

bool has_value(std::string_view cell) { return !sacct::is_unset(cell) && !is_null_cell(cell); }

class Proposer {
 public:
  Proposer(TextInput& input, const TableRows::Header& header) : names_(header.names), samples_(names_.size()) {
    TableRows rows(input, header);
    while (samples_.front().size() < kRowsSampled && rows.next()) {
      try {
        rows.check_width();
      } catch (const BadLine&) {
        continue;  // Reading the table will name it.
      }
      for (std::size_t place = 0; place < names_.size(); ++place) samples_[place].emplace_back(rows[place]);
    }
  }

  Proposal propose(const std::string& delimiter) {
    Proposal columns = Proposal::object();
    Proposal unused = Proposal::array();
    std::vector<bool> is_used(names_.size());
    for (int index = 0; index < Mapping::kFieldCount; ++index) {
      const auto field = Mapping::Field(index);
      const auto [place, unit] = find_column(field);
      if (place == names_.size() || (field == Mapping::kWait && columns.contains("start"))) continue;
      is_used[place] = true;
      columns[std::string(Mapping::kNames[field])] = describe(field, place, unit);
    }
    for (std::size_t place = 0; place < names_.size(); ++place) {
      if (!is_used[place]) unused.push_back(names_[place]);
    }
    return {{"format_version", Mapping::kFormatVersion},
            {"description", "Proposed from the names of the columns. Check each, and each note, before you use it."},
            {"delimiter", delimiter},
            {"columns", columns},
            {"unused", unused}};
  }

 private:
  /// Its place, or the number of columns; and the unit that its name gives.
  std::pair<std::size_t, std::string_view> find_column(Mapping::Field field) const {
    const Mapping::Kind kind = Mapping::kind_of(field);
    const bool has_unit = kind != Mapping::Kind::kText && kind != Mapping::Kind::kCount;
    for (const std::string_view name : split_cells(kUsualNames[field], ' ')) {
      for (const auto& [ending, unit] : std::span(kUnitEndings).first(has_unit ? kUnitEndings.size() : 1)) {
        const auto found = std::ranges::find(names_, std::string(name).append(ending), plain_name);
        if (found != names_.end()) return {found - names_.begin(), unit};
      }
    }
    return {names_.size(), ""};
  }

  Proposal describe(Mapping::Field field, std::size_t place, std::string_view named_unit) {
    const Mapping::Kind kind = Mapping::kind_of(field);
    if (kind == Mapping::Kind::kText || kind == Mapping::Kind::kCount) return names_[place];
    const Samples& cells = samples_[place];
    const auto all = [&](auto holds) {
      return std::ranges::all_of(cells, [&](const auto& cell) { return !has_value(cell) || holds(cell); });
    };
    Proposal entry{{"column", names_[place]}};
    const bool are_numbers = all([](std::string_view cell) { return parse_number(cell).has_value(); });
    if (field == Mapping::kRunTime) keep_run_times(cells, are_numbers, named_unit);
    if (are_numbers) {
      const auto [unit, reason] =
          named_unit.empty() ? guess_unit(field, cells) : std::pair(named_unit, "its name says so");
      entry["unit"] = unit;
      entry["note"] = fmt::format("the unit is a guess: {}", reason);
    } else if (!all([&](std::string_view cell) { return parse_mapped(cell, kind, {}).has_value(); })) {
      const auto odd = std::ranges::find_if(
          cells, [&](const auto& cell) { return has_value(cell) && !parse_mapped(cell, kind, {}); });
      entry["note"] = fmt::format("cannot read {}: add a {}", quote(*odd),
                                  kind == Mapping::Kind::kInstant ? "\"format\" such as %d/%m/%Y %H:%M"
                                                                  : "\"unit\", and \"decimal\" if it has a comma");
    }
    if (field == Mapping::kMemory) {
      entry["per"] = "job";
      entry["note"] = entry.value("note", "its unit is spelled out") + "; it could also be per node or core";
    }
    return entry.size() == 1 ? entry["column"] : entry;
  }

  void keep_run_times(const Samples& cells, bool are_numbers, std::string_view unit) {
    if (are_numbers && !unit.empty() && unit != "s") return;
    const Mapping::Source source{.column = "", .unit = are_numbers ? std::optional(1.0) : std::nullopt};
    for (const std::string& cell : cells)
      run_times_.push_back(parse_mapped(cell, Mapping::Kind::kDuration, source).value_or(0));
  }

  std::pair<std::string_view, const char*> guess_unit(Mapping::Field field, const Samples& cells) const {
    if (field == Mapping::kMemory) return {"MiB", "Slurm counts in it"};
    if (Mapping::kind_of(field) == Mapping::Kind::kInstant) {
      double earliest = kNever;
      double latest = 0;
      for (const std::string& cell : cells) {
        if (const auto number = parse_number(cell); number > 0)
          std::tie(earliest, latest) = std::pair(std::min(earliest, *number), std::max(latest, *number));
      }
      // Numbers that count from the log's own beginning say nothing by their size, so the rows must span no more than
      // years.
      constexpr double kLongestSpan = 1e8;
      const bool counts_from_1970 = earliest > latest / 2;
      for (const auto& [unit, per_second] : {std::pair{"s", 1.0}, {"ms", 1e3}, {"us", 1e6}}) {
        if (counts_from_1970 ? latest / per_second <= 1e11 : (latest - earliest) / per_second <= kLongestSpan)
          return {unit, "the size of the numbers suits it"};
      }
      return {"ns", "the size of the numbers suits it"};
    }
    if (field != Mapping::kLimit || run_times_.empty()) return {"s", "it is the usual one"};
    for (const auto& [unit, seconds] : {std::pair{"s", 1}, {"min", 60}, {"h", 3600}}) {
      constexpr double kSlack = 300;
      std::size_t overruns = 0;
      for (std::size_t row = 0; row < cells.size(); ++row) {
        if (const auto limit = parse_number(cells[row]); limit > 0 && run_times_[row] > *limit * seconds + kSlack)
          ++overruns;
      }
      if (100 * overruns <= cells.size()) return {unit, "it is the smallest in which the first jobs keep their limits"};
    }
    return {"s", "it is the usual one, though many jobs run past their limits"};
  }

  std::vector<std::string> names_;
  std::vector<Samples> samples_;  ///< By place, then row.
  std::vector<Seconds> run_times_;
};

}  // namespace

std::string propose_mapping(TextInput& input, const TableRows::Header& header) {
  return Proposer(input, header).propose(header.delimiter).dump(2, ' ', false, Proposal::error_handler_t::replace) +
         '\n';
}

}  // namespace egret
