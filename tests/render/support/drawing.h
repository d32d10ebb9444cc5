// Draws models for tests, and for a look at them. Each function stops the program if it fails.

#pragma once

#include <filesystem>
#include <memory>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "sim/model/pose.h"

namespace orrery::render {

// An empty `pose` is the rest pose.
Instance& AddInstance(DrawList& list, std::shared_ptr<const Model> model,
                      const Transform& transform = {}, const Pose& pose = {});

// One model in the studio, filling the picture, seen from the direction `from`.
DrawList Portrait(const std::shared_ptr<const Model>& model, const Pose& pose = {},
                  const glm::dvec3& from = {0.55, 0.3, 0.78});

// With one renderer for the whole program, so always from the same thread.
Frame Draw(const DrawList& list);

// SavePng(Draw(Portrait(model, pose)), "model.png");
void SavePng(const Frame& frame, const std::filesystem::path& path);

}  // namespace orrery::render
