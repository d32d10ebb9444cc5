#include "server/host/pictures/frames/world_frames.h"

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <mutex>

#include "orrery/v1/render.pb.h"
#include "server/host/pictures/camera/overview.h"
#include "server/host/sessions/past_view.h"
#include "server/host/sessions/session.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr std::chrono::seconds kLongestWait(10);

// Runs `task` on a world's strand and waits for it. Once this returns, `task` will not be called.
absl::Status OnStrand(Worlds& worlds, const std::string& name, const std::stop_token& stop,
                      absl::FunctionRef<absl::Status(WorldHost&)> task) {
  struct Rendezvous {
    std::mutex mutex;
    std::condition_variable_any finished;
    std::optional<absl::Status> outcome;
  };
  if (stop.stop_requested()) return absl::CancelledError();
  const auto rendezvous = std::make_shared<Rendezvous>();
  worlds.Visit(name, [rendezvous, task, stop](const absl::StatusOr<WorldHost*>& host) {
    const std::lock_guard lock(rendezvous->mutex);
    if (rendezvous->outcome || stop.stop_requested()) return;
    rendezvous->outcome = host.ok() ? task(**host) : host.status();
    rendezvous->finished.notify_one();
  });

  std::unique_lock lock(rendezvous->mutex);
  if (!rendezvous->finished.wait_for(lock, stop, kLongestWait,
                                     [&] { return rendezvous->outcome.has_value(); })) {
    rendezvous->outcome =
        Unavailable("WORLD_BUSY", "the world %s is too busy to be drawn; try again", Quoted(name));
  }
  return *rendezvous->outcome;
}

v1::Moment MessageOf(const Moment& moment) {
  v1::Moment message;
  message.set_revision(moment.revision);
  message.set_time(moment.time);
  return message;
}

std::vector<Slot> CandidatesFor(const Observer& observer, const render::DrawList& list) {
  std::vector<Slot> slots;
  observer.Query(list.Reach(), slots);
  return slots;
}

}  // namespace

WorldFrames::WorldFrames(Worlds& worlds, Sessions& sessions, const v1::SnapshotRequest& request,
                         ModelPatterns models, const PictureSpec& spec, const PictureLimits& limits)
    : worlds_(worlds),
      sessions_(sessions),
      world_(request.world()),
      session_(request.session()),
      models_(std::move(models)),
      spec_(spec),
      camera_(spec, request.follow()),
      max_instances_(limits.max_instances),
      shows_navigation_(request.navigation()) {
  if (request.has_at()) at_ = request.at();
}

void WorldFrames::ServeStream(std::optional<double> replay_pace) {
  streams_ = true;
  replay_pace_ = replay_pace;
}

absl::StatusOr<FrameContent> WorldFrames::ContentOf(int frame, const std::stop_token& stop) {
  FrameContent content = {.list = spec_.EmptyList()};
  ORRERY_RETURN_IF_ERROR(Prepare(frame, stop));
  absl::StatusOr<WorldCopy> copy;
  ORRERY_RETURN_IF_ERROR(OnStrand(worlds_, world_, stop, [&](WorldHost& host) {
    copy = Copy(host, frame, content);
    return copy.status();
  }));
  Complete(*std::move(copy), content, stop);
  return content;
}

// The present is copied for every camera in one task. The past does not change, so each camera
// loads its own share in turn, at the moment that the first one found.
absl::StatusOr<std::vector<FrameContent>> WorldFrames::ContentsOf(
    std::span<const std::unique_ptr<WorldFrames>> cameras, const std::stop_token& stop,
    absl::FunctionRef<void(const World&, const WorldCopy&)> inspect) {
  std::vector<FrameContent> contents;
  for (const auto& camera : cameras) contents.push_back({.list = camera->spec_.EmptyList()});
  for (size_t next = 0; next < cameras.size();) {
    WorldFrames& first = *cameras[next];
    ORRERY_RETURN_IF_ERROR(first.Prepare(0, stop));
    const size_t end = first.past_ ? next + 1 : cameras.size();
    if (end < cameras.size()) cameras[end]->at_ = MessageOf(first.past_->moment());

    std::vector<WorldCopy> copies;
    ORRERY_RETURN_IF_ERROR(OnStrand(first.worlds_, first.world_, stop, [&](WorldHost& host) {
      for (size_t i = next; i < end; ++i) {
        absl::StatusOr<WorldCopy> copy = cameras[i]->Copy(host, 0, contents[i]);
        if (!copy.ok()) return copy.status();
        inspect(first.past_ ? first.past_->world() : host.world(), *copy);
        copies.push_back(*std::move(copy));
      }
      return absl::OkStatus();
    }));
    first.past_ = nullptr;
    for (WorldCopy& copy : copies) {
      cameras[next]->Complete(std::move(copy), contents[next], stop);
      ++next;
    }
  }
  return contents;
}

absl::Status WorldFrames::Prepare(int frame, const std::stop_token& stop) {
  if (at_ && shows_navigation_) {
    return InvalidArgument("CONFLICTING_FIELDS", "navigation shows the present; leave out at");
  }
  return at_ || !session_.empty() ? LoadPast(frame, stop) : absl::OkStatus();
}

void WorldFrames::Complete(WorldCopy copy, FrameContent& content, const std::stop_token& stop) {
  camera_.FitDepthTo(copy.bounds(), content.list.camera);
  std::move(copy).MoveInto(content);
  if (navigation_) {
    const render::Camera& camera = content.list.camera;
    content.list.lines = navigation_->Lines(camera.eye + camera.forward() * camera_.focus(), stop);
    navigation_.reset();
  }
}

void WorldFrames::AdvanceOrbit(int frame, const World& world) {
  double seconds = frame / spec_.fps.value_or(world.options().tick_hz);
  if (streams_) {
    if (!stream_start_) stream_start_ = WallSeconds();
    seconds = WallSeconds() - *stream_start_;
  }
  camera_.SetOrbitSeconds(seconds);
}

double WorldFrames::SecondsTo(int frame, const World& world) const {
  return spec_.pace * frame / spec_.fps.value_or(world.options().tick_hz);
}

// It takes the strand once for each slice of entities, so a large picture does not hold up a tick.
absl::Status WorldFrames::LoadPast(int frame, const std::stop_token& stop) {
  ORRERY_RETURN_IF_ERROR(
      OnStrand(worlds_, world_, stop, [&](WorldHost& host) { return SeekPast(host, frame); }));
  for (bool loaded = !past_; !loaded;) {
    ORRERY_RETURN_IF_ERROR(OnStrand(worlds_, world_, stop, [&](WorldHost& host) {
      ORRERY_RETURN_IF_ERROR(CheckPast(host));
      loaded = past_->IncludeSome();
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

// The world may have been deleted, and another made under its name, since the last task.
absl::Status WorldFrames::CheckPast(const WorldHost& host) const {
  if (host.incarnation() == incarnation_) return Within("at", past_->Check());
  return Unavailable("WORLD_BUSY", "world %s was made or loaded anew; try again", Quoted(world_));
}

// Finds the moment of a first frame, which leaves `past_` null if that is the present.
absl::Status WorldFrames::StartPast(WorldHost& host) {
  if (replay_) return AdvanceReplay(host);
  std::optional<v1::Moment> at = at_;
  if (!at && !spec_.time) {
    ORRERY_ASSIGN_OR_RETURN(const auto replayed, sessions_.ReplayedMomentOf(host, session_));
    if (replayed) at = MessageOf(*replayed);
  }
  past_ = nullptr;
  if (!at) return absl::OkStatus();
  if (spec_.time) return InvalidArgument("CONFLICTING_FIELDS", "give at or time, not both");
  ORRERY_ASSIGN_OR_RETURN(past_, sessions_.PastViewOf(host, session_, *at));
  incarnation_ = host.incarnation();
  if (!replay_pace_) return absl::OkStatus();
  replay_.emplace(host.history(), past_->moment(), *replay_pace_, past_->max_lookback_seconds());
  return AdvanceReplay(host);
}

// What the last frame loaded is kept, unless a session's view may have changed or the camera has
// left much behind.
absl::Status WorldFrames::AdvanceReplay(WorldHost& host) {
  if (host.incarnation() != incarnation_) return CheckPast(host);
  replay_->Advance(WallSeconds());
  const size_t held = past_->world().entities().size();
  if (renew_past_at_ == 0) renew_past_at_ = 2 * held;
  if (session_.empty() && held <= renew_past_at_) return past_->Seek(replay_->moment());
  renew_past_at_ = 0;
  ORRERY_ASSIGN_OR_RETURN(past_,
                          sessions_.PastViewOf(host, session_, MessageOf(replay_->moment())));
  return absl::OkStatus();
}

absl::Status WorldFrames::SeekPast(WorldHost& host, int frame) {
  if (frame == 0) ORRERY_RETURN_IF_ERROR(StartPast(host));
  if (!past_) return absl::OkStatus();
  if (frame == 0) {
    first_time_ = past_->moment().time;
    // A clip is refused now, and not when its drawing gets there.
    if (spec_.file.video() && spec_.file.frames > 1) {
      const double end = first_time_ + SecondsTo(spec_.file.frames - 1, host.world());
      ORRERY_RETURN_IF_ERROR(
          Within("the clip's last frame", host.history().AtTimeNearTick(end).status()));
    }
  } else {
    ORRERY_RETURN_IF_ERROR(CheckPast(host));
    const absl::StatusOr<Moment> moment =
        host.history().AtTimeNearTick(first_time_ + SecondsTo(frame, host.world()));
    ORRERY_RETURN_IF_ERROR(Within(absl::StrFormat("frame %d", frame),
                                  moment.ok() ? past_->Seek(*moment) : moment.status()));
  }

  AdvanceOrbit(frame, host.world());
  PastWorld& past = past_->past();
  if (!camera_.follow().empty()) past.IncludeWithDescendants(camera_.follow());
  if (!session_.empty()) {
    past_->QueueView();
    return absl::OkStatus();
  }
  if (camera_.NeedsOverview()) IncludeSample(past);
  render::DrawList list = spec_.EmptyList();
  ORRERY_RETURN_IF_ERROR(camera_.Place(Observer(past.world()), std::nullopt, /*past=*/true, list));
  past_->Queue(list.Reach());
  return absl::OkStatus();
}

absl::StatusOr<WorldCopy> WorldFrames::Copy(WorldHost& host, int frame, FrameContent& content) {
  if (past_) ORRERY_RETURN_IF_ERROR(CheckPast(host));
  const World& world = past_ ? past_->world() : host.world();
  if (frame == 0) first_time_ = spec_.time.value_or(world.time());
  if (!past_) AdvanceOrbit(frame, world);
  content.time = past_ ? world.time() : first_time_ + SecondsTo(frame, world);
  content.tick = world.tick();
  content.revision = past_ ? past_->moment().revision : world.revision();
  content.extrapolated = spec_.time && *spec_.time < world.time();

  std::optional<VisibleSet> visible;
  if (!session_.empty() && past_) {
    visible = past_->Survey();
  } else if (!session_.empty()) {
    ORRERY_ASSIGN_OR_RETURN(visible, sessions_.VisibleSetOf(host, session_));
  }
  Observer observer(world, visible ? visible->controllers : nullptr, content.time);
  if (visible && visible->confined) {
    std::ranges::sort(visible->slots);
    observer.ConfineTo(visible->slots);
    observer.HideTargets(visible->hidden_targets);
  }
  render::DrawList& list = content.list;
  ORRERY_RETURN_IF_ERROR(camera_.Place(observer, visible, past_ != nullptr, list));
  content.environment_is_worlds = !spec_.lighting.environment;
  content.environment =
      spec_.lighting.environment.value_or(world.lighting().environment.value_or(""));
  std::vector<Slot> slots = visible ? visible->slots : CandidatesFor(observer, list);
  if (models_.limited()) {
    std::erase_if(slots, [&](Slot slot) {
      const ModelRef& model = world.entity(slot).model;
      return model && !models_.Covers(model->name);
    });
  }
  if (shows_navigation_) {
    if (observer.confinement() || models_.limited()) {
      return PermissionDenied(
          "FIELD_FORBIDDEN",
          "navigation would show solids that are hidden from this caller; leave it out");
    }
    navigation_.emplace(host.NavigationMesh(), observer, slots);
  }
  list.text = spec_.text.OverlayAt(content.time, list.height);
  return WorldCopy(observer, slots, list, max_instances_,
                   spec_.text.labels && list.output == render::Output::kColor);
}

}  // namespace orrery::server
