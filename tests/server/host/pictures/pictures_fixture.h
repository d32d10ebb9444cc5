// Pictures with all its real parts, and a gate in front of the real renderer.

#pragma once

#include <google/protobuf/text_format.h>

#include <condition_variable>
#include <cstring>
#include <future>
#include <mutex>

#include "orrery/v1/render.pb.h"
#include "server/host/models/model_library.h"
#include "server/host/pictures/pictures.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"
#include "tests/support/matchers.h"

namespace orrery::server {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// A value that threads change and wait for.
template <typename State>
class Watched {
 public:
  template <typename Change>
  auto Use(Change change) const {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
    return change(state_);
  }

  // The time limit only turns a hang into a failure.
  template <typename Condition>
  void Await(Condition condition) const {
    std::unique_lock lock(mutex_);
    ASSERT_TRUE(
        changed_.wait_for(lock, std::chrono::minutes(2), [&] { return condition(state_); }));
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  mutable State state_;
};

struct Gate {
  bool shut = false;
  absl::Status next_failure;
  std::vector<render::DrawList> lists;  // Every one that has come to the gate.
};

// The receiving end of a stream, which takes a message only when asked to.
template <typename Message>
class StreamReader final : public StreamWriter<Message> {
 public:
  using Listener = typename StreamWriter<Message>::Listener;

  Message Take() {
    slot_.Await([](const Slot& slot) { return slot.message.has_value(); });
    Message message =
        slot_.Use([](Slot& slot) { return std::exchange(slot.message, {}).value_or(Message()); });
    if (listener_.ready) listener_.ready();
    return message;
  }

  absl::Status AwaitEnd() const {
    slot_.Await([](const Slot& slot) { return slot.end.has_value(); });
    return slot_.Use([](const Slot& slot) { return slot.end.value_or(absl::OkStatus()); });
  }

  void Listen(Listener listener) override { listener_ = std::move(listener); }
  bool ready() const override {
    return slot_.Use([](const Slot& slot) { return !slot.message && !slot.end; });
  }
  bool Send(Message message) override {
    return slot_.Use([&](Slot& slot) {
      if (slot.message || slot.end) return false;
      slot.message = std::move(message);
      return true;
    });
  }
  void Close(const absl::Status& status) override {
    const bool first = slot_.Use([&](Slot& slot) { return !slot.end && (slot.end = status); });
    if (first && listener_.gone) listener_.gone();
  }
  void Abort() override { Close(absl::CancelledError()); }

 private:
  struct Slot {
    std::optional<Message> message;
    std::optional<absl::Status> end;
  };

  Listener listener_;
  Watched<Slot> slot_;
};

// It has the model "arm" and a paused world "w" of 10 ticks a second. Requests are in text format.
class PicturesFixture {
 public:
  using Answer = std::future<absl::StatusOr<v1::Picture>>;

  explicit PicturesFixture(PictureOptions options = {}, int render_threads = 1);
  ~PicturesFixture();

  Answer AskThumbnail(const std::string& request, const Caller& caller = {});
  absl::StatusOr<v1::Picture> Thumbnail(const std::string& request) {
    return AskThumbnail(request).get();
  }
  // These two are of "w", unless the request names a world.
  absl::StatusOr<v1::Picture> Snapshot(const std::string& request);
  std::shared_ptr<StreamReader<v1::Picture>> Stream(const std::string& request);

  // On the strand of "w".
  void Do(const std::function<absl::Status(WorldHost&)>& task);
  void Apply(const std::vector<Command>& commands);

  size_t draws() const {
    return gate->Use([](const Gate& state) { return state.lists.size(); });
  }
  render::DrawList last_list() const {
    return gate->Use([](const Gate& state) { return state.lists.back(); });
  }
  void Shut(bool shut) const {
    gate->Use([&](Gate& state) { state.shut = shut; });
  }
  void AwaitDraws(size_t count) const {
    gate->Await([&](const Gate& state) { return state.lists.size() >= count; });
  }

  const std::shared_ptr<Watched<Gate>> gate = std::make_shared<Watched<Gate>>();
  ModelLibrary models;
  Sessions sessions;
  Worlds worlds{models, {}};
  Pictures pictures;
};

// The array in an NPY picture.
template <typename Element>
std::vector<Element> ArrayOf(const absl::StatusOr<v1::Picture>& picture) {
  EXPECT_OK(picture);
  if (!picture.ok()) return {};
  constexpr size_t kHeader = 128;
  std::vector<Element> array((picture->data().size() - kHeader) / sizeof(Element));
  std::memcpy(array.data(), &picture->data()[kHeader], array.size() * sizeof(Element));
  return array;
}

// In pixels from the top left, around those that are not zero in an id picture.
Box Silhouette(const absl::StatusOr<v1::Picture>& picture);

}  // namespace orrery::server
