// The arm of tests/assets/import/samples, in each format, and variations on it.

#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "assets/bundle/zip.h"
#include "assets/import/pipeline/pipeline.h"

namespace orrery::assets {

using ImportResult = absl::StatusOr<std::shared_ptr<const Model>>;
using Replacements = std::vector<std::pair<std::string, std::string>>;

// Such as "arm.fbx". Each replaced text has to be there.
std::string Sample(const std::string& name, const Replacements& replacements = {});

// Every pixel is grey at `level`.
std::string GreyPng(uint8_t level = 128, int width = 2, int height = 2);

// The first file is the model.
ImportResult ImportZip(const std::vector<ZipEntry>& files, const BundleLimits& limits = {});
// Together with the texture and the material library that the samples name.
ImportResult ImportWhole(const std::string& name, const std::string& bytes);
ImportResult ImportSample(const std::string& name, const Replacements& replacements = {});

// In model space.
glm::dmat4 NodeAt(const Model& model, const std::string& node, double time,
                  const std::string& clip = "0");
glm::dvec3 HandAt(const Model& model, double time, const std::string& clip = "0");

// In model space and at rest. Each triangle winds as it is drawn, so a mirror is made up for.
std::vector<std::array<glm::vec3, 3>> TrianglesOf(const Model& model);

// That the model is the arm, posed and painted as the samples' README says, with no warning.
void ExpectTheArm(const ImportResult& result);

}  // namespace orrery::assets
