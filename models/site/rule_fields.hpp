#pragma once

#include "models/site/rules.hpp"

/// The parts of a rules file. Each function that takes a value by reference changes only what the object gives.
namespace egret::rule_fields {

using Keys = std::vector<std::string>;

/// Refuses any key of the object that is in none of the lists.
void allow(const JsonField& object, std::initializer_list<Keys> lists);

inline const Keys kJobLimits{"max_cores", "max_nodes", "min_nodes", "max_gpus", "max_memory", "max_time", "classes"};
inline const Keys kActiveLimits{"max_active_jobs", "max_active_cores", "max_active_gpus", "max_active_nodes",
                                "max_active_memory"};

/// SWF numbers its queues and users.
std::string name(const JsonField& field);
std::vector<ClassId> classes(const JsonField& list, const RuledMachine& machine);

/// A null lifts a limit.
void read(const JsonField& object, std::string_view key, std::optional<int>& count);
void read(const JsonField& object, std::string_view key, std::optional<std::int64_t>& amount);
void read(const JsonField& object, std::string_view key, std::optional<bool>& flag);
void read(const JsonField& object, std::string_view key, bool& flag);
void read(const JsonField& object, std::string_view key, int& count);
void read(const JsonField& object, std::string_view key, double& number);
void read(const JsonField& object, std::string_view key, std::string& text);
void read(const JsonField& object, std::string_view key, std::vector<std::string>& names);

void read_job_limits(const JsonField& object, const RuledMachine& machine, JobLimits& limits);
void read_active_limits(const JsonField& object, UserRule& rule);

/// The sections on users, accounts and QOS.
void read_accounting(const JsonField& rules, const RuledMachine& machine, Site& site);

}  // namespace egret::rule_fields
