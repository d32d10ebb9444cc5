#include "server/grpc/server/expiry.h"

#include <absl/time/clock.h>
#include <grpcpp/alarm.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

namespace orrery::server {
namespace {

constexpr absl::Duration kCancelDelay = absl::Seconds(2);
// Another signer may name any time, but the clock overflows at 292 years.
constexpr absl::Duration kLongestStream = absl::Hours(24 * 365 * 10);

using Close = std::shared_ptr<decltype(CallContext::close)>;

// Closes a call at a given time, and cancels it a little later. Destroying it prevents both.
class ScheduledEnd {
 public:
  ScheduledEnd(CallContext& context, const Close& close, absl::Time when, const absl::Status& why) {
    if (*close) {
      close_.Set(absl::ToChronoTime(when), [close, why](bool due) {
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

  ~ScheduledEnd() {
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

class GrantWatch {
 public:
  explicit GrantWatch(CallContext& context)
      : close_(std::make_shared<Close::element_type>(std::move(context.close))),
        on_revocation_(context.grant.revoked, [this, &context] {
          at_revocation_.emplace(context, close_, absl::Now(), Revoked());
        }) {
    if (context.grant.expiry == absl::InfiniteFuture()) return;
    const absl::Time when = std::min(context.grant.expiry, absl::Now() + kLongestStream);
    at_expiry_.emplace(context, close_, when, Expired(context.grant));
  }

 private:
  const Close close_;
  std::optional<ScheduledEnd> at_expiry_;
  std::optional<ScheduledEnd> at_revocation_;
  // It is last, because destroying it waits for a callback that is running.
  std::stop_callback<std::function<void()>> on_revocation_;
};

}  // namespace

void EndWithGrant(CallContext& context) {
  const Grant& grant = context.grant;
  if (grant.expiry == absl::InfiniteFuture() && !grant.revoked.stop_possible()) return;
  context.expiry = std::make_shared<GrantWatch>(context);
}

}  // namespace orrery::server
