#include "server/grpc/server/expiry.h"

#include <absl/time/clock.h>
#include <grpcpp/alarm.h>

#include <algorithm>
#include <mutex>

namespace orrery::server {
namespace {

constexpr absl::Duration kCancelDelay = absl::Seconds(2);
// Another signer may name any time, but the clock overflows at 292 years.
constexpr absl::Duration kLongestStream = absl::Hours(24 * 365 * 10);

class Expiry {
 public:
  explicit Expiry(CallContext& context) {
    const absl::Time when = std::min(context.grant.expiry, absl::Now() + kLongestStream);
    if (context.close) {
      const auto close = std::make_shared<decltype(context.close)>(std::move(context.close));
      close_.Set(absl::ToChronoTime(when), [close, why = Expired(context.grant)](bool due) {
        if (due) (*close)(why);
      });
    }
    target_->context = &context;
    cancel_.Set(absl::ToChronoTime(when + kCancelDelay), [target = target_](bool due) {
      if (!due) return;
      const std::lock_guard lock(target->mutex);
      if (target->context != nullptr) target->context->TryCancel();
    });
  }

  ~Expiry() {
    const std::lock_guard lock(target_->mutex);
    target_->context = nullptr;
  }

 private:
  // An alarm may fire just as the call ends.
  struct Target {
    std::mutex mutex;
    CallContext* context = nullptr;
  };

  std::shared_ptr<Target> target_ = std::make_shared<Target>();
  grpc::Alarm close_;
  grpc::Alarm cancel_;
};

}  // namespace

void EndAtExpiry(CallContext& context) {
  if (context.grant.expiry == absl::InfiniteFuture()) return;
  context.expiry = std::make_shared<Expiry>(context);
}

}  // namespace orrery::server
