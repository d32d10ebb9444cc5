// The corpus's NAME.reference.json files: what other programs make of its models.

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/math/shapes.h"

namespace orrery {

struct Reference {
  struct Pose {
    std::optional<std::string> clip;  // For Rig::FindClip. Without one, the rest pose.
    double time = 0;
    Box bounds;                          // Of the deformed triangles.
    std::map<int, glm::dmat4> matrices;  // In model space, by glTF node index.
  };

  struct View {
    std::optional<std::string> clip;
    double time = 0;
    glm::dvec3 eye{0};
    glm::dvec3 target{0};
    double fov_degrees = 0;
    int size = 0;  // The picture's width and height.
    std::filesystem::path unlit_picture;
  };

  std::filesystem::path model;
  bool up_to_scale = false;       // Lengths are in the file's units, not in metres.
  std::vector<double> durations;  // Of each clip; or empty.
  std::vector<Pose> poses;
  std::optional<View> view;
};

// Every reference file of the corpus, in order; none if the corpus is absent.
std::vector<std::filesystem::path> ReferenceFiles();

Reference ReadReference(const std::filesystem::path& file);

// A name for a file's parameterised test, such as Fox_meshopt_Fox.
std::string TestNameOf(const std::filesystem::path& file);

}  // namespace orrery
