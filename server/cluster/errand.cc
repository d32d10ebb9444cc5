#include "server/cluster/errand.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <mutex>

#include "server/host/worlds/tenure.h"
#include "sim/base/check.h"

namespace orrery::server {
namespace {

// One try at one peer. It is owned by whichever callback is to continue it.
class Trip : public std::enable_shared_from_this<Trip> {
 public:
  Trip(std::shared_ptr<Peer> peer, const Errand& errand, Replies replies)
      : call_(std::move(peer), errand.method, errand.options, errand.stop),
        replies_(std::move(replies)) {}

  void Start(const std::string& request) {
    call_->Write(request, /*last=*/true, [self = shared_from_this()](bool) { self->Read(); });
  }

 private:
  void Read() {
    call_->Read(&answer_, [self = shared_from_this()](bool ok) {
      if (ok) return self->replies_.answer(self->answer_, [self] { self->Read(); });
      self->call_.Finish([self](const absl::Status& status) { self->replies_.end(status); });
    });
  }

  PeerCall call_;
  Replies replies_;
  std::string answer_;
};

void SendTo(std::shared_ptr<Peer> peer, const Errand& errand, Replies replies) {
  std::make_shared<Trip>(std::move(peer), errand, std::move(replies))->Start(errand.request);
}

// The trips that it takes to catch up with a world.
class Pursuit : public std::enable_shared_from_this<Pursuit> {
 public:
  Pursuit(Directory& directory, std::string world, Errand errand, Replies replies)
      : directory_(directory),
        search_(directory.SearchFor(std::move(world), errand.stop)),
        errand_(std::move(errand)),
        replies_(std::move(replies)) {}

  void Start() { directory_.Locate(search_, std::bind_front(&Pursuit::Try, shared_from_this())); }

 private:
  void Try(absl::StatusOr<std::shared_ptr<Peer>> peer) {
    if (!peer.ok()) return replies_.end(peer.status());
    SendTo(*std::move(peer), errand_,
           {std::bind_front(&Pursuit::OnAnswer, shared_from_this()),
            std::bind_front(&Pursuit::OnEnd, shared_from_this())});
  }

  void OnAnswer(const std::string& answer, Task more) {
    answered_ = true;
    replies_.answer(answer, std::move(more));
  }

  void OnEnd(const absl::Status& status) {
    if (answered_ || !IsWorldMoved(status) || WallClock::now() >= search_.deadline) {
      return replies_.end(status);
    }
    directory_.Relocate(search_, std::bind_front(&Pursuit::Try, shared_from_this()));
  }

  Directory& directory_;
  const Directory::Search search_;
  const Errand errand_;
  Replies replies_;
  bool answered_ = false;
};

// Calls `done` when the last pod has let go of it.
struct Gathering {
  ~Gathering() { done(std::move(answers)); }

  absl::AnyInvocable<void(Answers)> done;
  std::mutex mutex;
  Answers answers;
};

}  // namespace

void SendToOwner(Directory& directory, std::string world, Errand errand, Replies replies) {
  std::make_shared<Pursuit>(directory, std::move(world), std::move(errand), std::move(replies))
      ->Start();
}

void SendToEach(const std::map<PodId, std::shared_ptr<Peer>>& peers, const Errand& errand,
                absl::AnyInvocable<void(Answers)> done) {
  const auto gathering = std::make_shared<Gathering>();
  gathering->done = std::move(done);
  for (const auto& [id, peer] : peers) {
    const auto note = [gathering, pod = id](absl::StatusOr<std::string> answer) {
      const std::lock_guard lock(gathering->mutex);
      gathering->answers[pod] = std::move(answer);
    };
    SendTo(peer, errand,
           {.answer =
                [note](const std::string& answer, Task more) {
                  note(answer);
                  more();
                },
            .end =
                [note](const absl::Status& status) {
                  if (!status.ok()) note(status);
                }});
  }
}

Errand PodErrand(const google::protobuf::Message& request, double timeout_seconds) {
  const google::protobuf::ServiceDescriptor& service = *request.GetDescriptor()->file()->service(0);
  int method = 0;
  while (service.method(method)->input_type() != request.GetDescriptor()) {
    ++method;
    ORRERY_CHECK(method < service.method_count());
  }
  return {
      *service.method(method), request.SerializeAsString(), {.timeout_seconds = timeout_seconds}};
}

}  // namespace orrery::server
