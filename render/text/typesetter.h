#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "render/text/fonts.h"

namespace orrery::render {

// Turns text into images with a margin, and keeps the recent ones. For one thread.
class Typesetter {
 public:
  struct Style {
    int size = 16;           // Pixels to the em.
    glm::ivec2 max_size{0};  // Of the image. Each is at least 1.
    bool centered = false;   // Otherwise each line starts on the side where its script does.
  };

  explicit Typesetter(std::unique_ptr<Fonts> fonts) : fonts_(std::move(fonts)) {}

  std::shared_ptr<const Coverage> Typeset(const std::string& text, const Style& style);

 private:
  using Key = std::tuple<std::string, int, int, int, bool>;

  Coverage Draw(const std::string& text, const Style& style);

  std::unique_ptr<Fonts> fonts_;
  absl::flat_hash_map<Key, std::shared_ptr<const Coverage>> recent_;
  size_t recent_bytes_ = 0;
};

}  // namespace orrery::render
