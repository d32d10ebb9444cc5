#include "server/grpc/render/recording.h"

#include <utility>

namespace orrery::server {
namespace {

constexpr size_t kPieceBytes = 1 << 20;

}  // namespace

std::shared_ptr<Recording> Recording::Start(std::shared_ptr<Writer> writer) {
  const std::shared_ptr<Recording> self(new Recording(std::move(writer)));
  const auto on_ready = [self] {
    std::unique_lock lock(self->mutex_);
    self->ready_ = true;
    self->SendIfReady(std::move(lock));
  };
  self->writer_->Listen({.ready = on_ready, .gone = [self] { self->gone_.request_stop(); }});
  return self;
}

Caller Recording::CallerAt(std::string address) {
  return {.address = std::move(address),
          .stop = gone_.get_token(),
          .progress = [self = shared_from_this()](int frames_drawn, int frames) {
            std::unique_lock lock(self->mutex_);
            self->frames_drawn_ = frames_drawn;
            self->frames_ = frames;
            self->unsent_ = true;
            self->SendIfReady(std::move(lock));
          }};
}

PictureReply Recording::Reply() {
  return [self = shared_from_this()](absl::StatusOr<v1::Picture> picture) {
    if (!picture.ok()) return self->writer_->Close(picture.status());
    std::unique_lock lock(self->mutex_);
    self->frames_drawn_ = self->frames_ = picture->frames();
    self->picture_ = *std::move(picture);
    self->unsent_ = true;
    self->SendIfReady(std::move(lock));
  };
}

void Recording::SendIfReady(std::unique_lock<std::mutex> lock) {
  if (!ready_ || !unsent_) return;
  ready_ = false;
  v1::RecordingUpdate update;
  update.set_frames_drawn(frames_drawn_);
  update.set_frames(frames_);
  if (picture_) {
    update.set_data(picture_->data().substr(bytes_sent_, kPieceBytes));
    bytes_sent_ += update.data().size();
  }
  const bool last = picture_ && bytes_sent_ == picture_->data().size();
  if (last) {
    picture_->clear_data();
    *update.mutable_picture() = *picture_;
    picture_.reset();
  }
  unsent_ = picture_.has_value();
  lock.unlock();
  writer_->Send(std::move(update));
  if (last) writer_->Close(absl::OkStatus());
}

}  // namespace orrery::server
