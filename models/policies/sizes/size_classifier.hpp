#pragma once

#include "models/core/parameter.hpp"
#include "models/neurofuzzy/model.hpp"
#include "models/neurofuzzy/training.hpp"
#include "models/policies/sizes/sizing.hpp"

namespace egret {

inline const Parameter<std::string> kSizeModel(
    {.name = "policy.size_model",
     .help = "The model that chooses sizes, as `egret train --resources` writes it. Unset: the preset job-sizes.json.",
     .is_file = true,
     .used_by = "on flexible jobs, where policy.size or policy.resize is classifier"});

/// Is shown what each flexible job teaches as it ends.
using SizeLessonSink = std::function<void(JobId job, Seconds finish, const neurofuzzy::Example& lesson)>;

/// The model that the choice of sizes starts from under these settings.
neurofuzzy::Model starting_size_model(const Settings& settings);

/// `classifier`, for `policy.size` and, if it `resizes`, for `policy.resize`. ../fuzzy/README.md has its equations.
std::shared_ptr<SizeRule> make_size_classifier(const Cluster& cluster, const Settings& settings, bool resizes,
                                               SizeLessonSink sink);

}  // namespace egret
