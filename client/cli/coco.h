#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "orrery/v1/render.pb.h"

namespace orrery::client::cli {

// Writes captures into a folder as a COCO data set, which docs/datasets.md describes. Annotations
// go to the disk as they come, so a long run needs little memory.
class CocoWriter {
 public:
  struct Options {
    std::filesystem::path folder;
    std::string world;
    // Tags or models, in the order of their category ids. If empty, each model is a category.
    std::vector<std::string> classes;
    double min_visible_share = 0;
    bool save_ids = false;
  };

  explicit CocoWriter(Options options);

  // Each view has a colour picture, and ids as NPY.
  absl::Status Add(const v1::CaptureResponse& capture);
  // Completes annotations.json with what has been added, which must be something.
  absl::Status Finish();

  int64_t images() const { return std::ssize(images_); }
  int64_t annotations() const { return annotations_; }

 private:
  struct Category {
    std::string name;
    std::vector<v1::Keypoint> joints;  // Those of its first entity that has any.
  };

  absl::Status AddView(const v1::CaptureResponse& capture, int camera);
  // Its index, or -1 if the entity is of none of the classes.
  int CategoryOf(const v1::Annotation& entity);
  absl::Status CheckWritten() const;

  const Options options_;
  const std::filesystem::path draft_;  // Of annotations.json.
  std::ofstream file_;
  std::vector<Category> categories_;
  std::vector<std::string> images_;  // As JSON.
  int64_t frames_ = 0;
  int64_t annotations_ = 0;
};

}  // namespace orrery::client::cli
