#include "tests/replication/crowd.h"

#include <algorithm>
#include <numbers>
#include <string>

#include "sim/base/check.h"
#include "sim/base/error.h"
#include "tests/replication/brute_force.h"

namespace orrery {
namespace {

constexpr double kTickSeconds = 1.0 / 30;
constexpr double kSpeed = 1.5;
constexpr double kViewRadius = 50;
constexpr size_t kCheckedClients = 5;
constexpr size_t kGrpcPrefixBytes = 5;
constexpr uint64_t kIncarnation = uint64_t{1} << 53;  // As long as any.

absl::StatusOr<ModelRef> NoModel(std::string_view /*name*/) { return absl::NotFoundError(""); }

View ViewAround(const glm::dvec3& center) {
  return {.region = Sphere{center, kViewRadius}, .margin = 0};
}

}  // namespace

Crowd::Crowd(const CrowdOptions& options)
    : options_(options),
      side_(std::max(512 * std::sqrt(options.entities / 10'000.0), 3 * kViewRadius)),
      transforms_(Bulk<SetTransform>()) {
  for (int i = 0; i < options.entities; ++i) {
    Stride(walkers_.emplace_back(NewWalker(0)), 0);
    const Command spawn = Spawn{.name = std::to_string(i)};
    const absl::StatusOr<Applied> applied = world_.Apply({&spawn, 1}, NoModel);
    ORRERY_CHECK(applied.ok());
    std::get<Bulk<SetTransform>>(transforms_).items.push_back({applied->spawned.front()});
  }
  for (int i = 0; i < options.clients; ++i) {
    viewers_.push_back(NewWalker(kViewRadius));
    clients_.push_back(
        std::make_unique<Loopback>(View(), server::ReplicationOptions{options.encoding}));
    sessions_.push_back(&clients_.back()->session);
  }
}

// Xorshift, which a peer in any language can repeat.
double Crowd::Uniform() {
  random_state_ ^= random_state_ << 13;
  random_state_ ^= random_state_ >> 17;
  random_state_ ^= random_state_ << 5;
  return random_state_ * 0x1p-32;
}

Crowd::Walker Crowd::NewWalker(double inset) {
  Walker walker;
  walker.transform.position.x = inset + Uniform() * (side_ - 2 * inset);
  walker.transform.position.z = inset + Uniform() * (side_ - 2 * inset);
  walker.yaw = Uniform() * 2 * std::numbers::pi;
  return walker;
}

void Crowd::Stride(Walker& walker, double inset) {
  walker.turn_rate = 0.95 * walker.turn_rate + 0.6 * (Uniform() - 0.5);
  walker.yaw += walker.turn_rate * kTickSeconds;
  glm::dvec3& at = walker.transform.position;
  const glm::dvec3 next =
      at + glm::dvec3(std::sin(walker.yaw), 0, std::cos(walker.yaw)) * (kSpeed * kTickSeconds);
  if (std::min(next.x, next.z) < inset || std::max(next.x, next.z) > side_ - inset) {
    walker.yaw += std::numbers::pi;
  } else {
    at = next;
  }
  at.y = 8 + 4 * std::sin(at.x / 20) * std::cos(at.z / 20);
  walker.transform.rotation = glm::angleAxis(walker.yaw, glm::dvec3(0, 1, 0)) *
                              glm::angleAxis(0.2 * std::cos(at.x / 20), glm::dvec3(1, 0, 0));
}

void Crowd::Jump(Walker& walker) {
  const auto signed_uniform = [&] { return Uniform() - 0.5; };
  walker.transform.position += glm::dvec3{signed_uniform(), signed_uniform(), signed_uniform()};
  walker.transform.rotation = glm::normalize(
      glm::dquat{signed_uniform(), signed_uniform(), signed_uniform(), signed_uniform()});
}

void Crowd::Walk() {
  std::vector<SetTransform>& items = std::get<Bulk<SetTransform>>(transforms_).items;
  for (size_t i = 0; i < walkers_.size(); ++i) {
    options_.erratic ? Jump(walkers_[i]) : Stride(walkers_[i], 0);
    items[i].transform = {walkers_[i].transform.position, walkers_[i].transform.rotation};
  }
  for (Walker& viewer : viewers_) Stride(viewer, kViewRadius);
}

absl::Status Crowd::Serve() {
  ORRERY_RETURN_IF_ERROR(world_.Apply({&transforms_, 1}, NoModel).status());
  for (size_t i = 0; i < sessions_.size(); ++i) {
    sessions_[i]->SetView(ViewAround(viewers_[i].transform.position));
  }
  world_.Advance();
  server::Session::Publish({world_, kIncarnation}, cache_, sessions_);
  return absl::OkStatus();
}

absl::StatusOr<Crowd::Traffic> Crowd::Receive() {
  Traffic traffic;
  for (size_t i = 0; i < clients_.size(); ++i) {
    Loopback& client = *clients_[i];
    for (const std::string& message : client.pipe->messages) {
      traffic.bytes += kGrpcPrefixBytes + message.size();
    }
    traffic.updates += client.session.replicator().interest().members().size();
    if (i < kCheckedClients) ORRERY_RETURN_IF_ERROR(client.Read());
    client.pipe->messages.clear();
  }
  return traffic;
}

absl::Status Crowd::Check() {
  for (size_t i = 0; i < std::min(clients_.size(), kCheckedClients); ++i) {
    ORRERY_RETURN_IF_ERROR(CheckAgainstBruteForce(world_, *clients_[i], /*running=*/true));
  }
  return absl::OkStatus();
}

}  // namespace orrery
