#include "server/cluster/pod_requests.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <mutex>

#include "server/host/worlds/world_errors.h"
#include "sim/base/check.h"

namespace orrery::server {
namespace {

// Sends a request to one pod, once. Its pending callback keeps it alive.
class SingleAttempt : public std::enable_shared_from_this<SingleAttempt> {
 public:
  SingleAttempt(std::shared_ptr<PodConnection> connection, const PodRequest& request,
                AnswerHandlers handlers)
      : call_(std::move(connection), request.method, request.options, request.stop),
        handlers_(std::move(handlers)) {}

  void Start(const std::string& message) {
    call_->Write(message, /*last=*/true, [self = shared_from_this()](bool) { self->Read(); });
  }

 private:
  void Read() {
    call_->Read(&answer_, [self = shared_from_this()](bool ok) {
      if (ok) return self->handlers_.answer(self->answer_, [self] { self->Read(); });
      self->call_.Finish([self](const absl::Status& status) { self->handlers_.end(status); });
    });
  }

  PodCall call_;
  AnswerHandlers handlers_;
  std::string answer_;
};

void SendTo(std::shared_ptr<PodConnection> connection, const PodRequest& request,
            AnswerHandlers handlers) {
  std::make_shared<SingleAttempt>(std::move(connection), request, std::move(handlers))
      ->Start(request.message);
}

// Sends a request to a world's owner, and again to the new owner each time that the world has
// moved.
class OwnerRequest : public std::enable_shared_from_this<OwnerRequest> {
 public:
  OwnerRequest(WorldDirectory& directory, std::string world, PodRequest request,
               AnswerHandlers handlers)
      : directory_(directory),
        lookup_(directory.LookupOf(std::move(world), request.stop)),
        request_(std::move(request)),
        handlers_(std::move(handlers)) {}

  void Start() {
    directory_.Locate(lookup_, std::bind_front(&OwnerRequest::Try, shared_from_this()));
  }

 private:
  void Try(absl::StatusOr<std::shared_ptr<PodConnection>> connection) {
    if (!connection.ok()) return handlers_.end(connection.status());
    SendTo(*std::move(connection), request_,
           {std::bind_front(&OwnerRequest::OnAnswer, shared_from_this()),
            std::bind_front(&OwnerRequest::OnEnd, shared_from_this())});
  }

  void OnAnswer(const std::string& answer, Task more) {
    answered_ = true;
    handlers_.answer(answer, std::move(more));
  }

  void OnEnd(const absl::Status& status) {
    if (answered_ || !IsWorldMoved(status) || WallClock::now() >= lookup_.deadline) {
      return handlers_.end(status);
    }
    directory_.Relocate(lookup_, std::bind_front(&OwnerRequest::Try, shared_from_this()));
  }

  WorldDirectory& directory_;
  const WorldDirectory::Lookup lookup_;
  const PodRequest request_;
  AnswerHandlers handlers_;
  bool answered_ = false;
};

// The calls to several pods share it, so it calls `done` when the last of them has ended.
struct AnswerCollector {
  ~AnswerCollector() { done(std::move(answers)); }

  absl::AnyInvocable<void(PodAnswers)> done;
  std::mutex mutex;
  PodAnswers answers;
};

}  // namespace

void SendToOwner(WorldDirectory& directory, std::string world, PodRequest request,
                 AnswerHandlers handlers) {
  std::make_shared<OwnerRequest>(directory, std::move(world), std::move(request),
                                 std::move(handlers))
      ->Start();
}

void SendToEach(const std::map<PodId, std::shared_ptr<PodConnection>>& connections,
                const PodRequest& request, absl::AnyInvocable<void(PodAnswers)> done) {
  const auto collector = std::make_shared<AnswerCollector>();
  collector->done = std::move(done);
  for (const auto& [id, connection] : connections) {
    const auto note = [collector, pod = id](absl::StatusOr<std::string> answer) {
      const std::lock_guard lock(collector->mutex);
      collector->answers[pod] = std::move(answer);
    };
    SendTo(connection, request,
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

PodRequest PodServiceRequest(const google::protobuf::Message& request, double timeout_seconds) {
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
