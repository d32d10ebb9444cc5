#include "render/text/typesetter.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace orrery::render {
namespace {

constexpr size_t kMostRecentBytes = size_t{8} << 20;
constexpr int kMostLines = 8;
// In ems.
constexpr double kLineHeight = 1.2;
constexpr double kAscent = 0.94;

}  // namespace

std::shared_ptr<const Coverage> Typesetter::Typeset(const std::string& text, const Style& style) {
  Key key(text, style.size, style.max_size.x, style.max_size.y, style.centered);
  if (const auto found = recent_.find(key); found != recent_.end()) return found->second;
  if (recent_bytes_ > kMostRecentBytes) {
    recent_.clear();
    recent_bytes_ = 0;
  }
  auto image = std::make_shared<const Coverage>(Draw(text, style));
  recent_bytes_ += sizeof(Key) + sizeof(Coverage) + text.size() + image->pixels.size();
  recent_.emplace(std::move(key), image);
  return image;
}

Coverage Typesetter::Draw(const std::string& text, const Style& style) {
  const glm::ivec2 margin(1 + style.size / 4, 1 + style.size / 10);
  const glm::ivec2 room = style.max_size - 2 * margin;
  const int line_height = static_cast<int>(std::lround(kLineHeight * style.size));
  const std::vector<TextLine> lines =
      BreakIntoLines(text, std::min(kMostLines, room.y / line_height), room.x,
                     [&](char32_t character) { return fonts_->AdvanceOf(character, style.size); });

  std::vector<Fonts::ShapedLine> shaped;
  double width = 0;
  for (const TextLine& line : lines) {
    width = std::max(width, shaped.emplace_back(fonts_->Shape(line, style.size)).width);
  }
  const glm::ivec2 block(std::ceil(width), line_height * std::ssize(lines));
  Coverage image{.size = glm::min(block + 2 * margin, style.max_size)};
  image.pixels.resize(image.size.x * image.size.y);
  for (int i = 0; i < std::ssize(lines); ++i) {
    const double share_before = style.centered ? 0.5 : lines[i].right_to_left ? 1 : 0;
    const glm::dvec2 origin(std::round(share_before * (width - shaped[i].width)),
                            i * line_height + std::round(kAscent * style.size));
    fonts_->Draw(shaped[i], style.size, origin + glm::dvec2(margin), image);
  }
  return image;
}

}  // namespace orrery::render
