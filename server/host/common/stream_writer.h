#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>

namespace orrery::server {

// The sending end of a stream, whatever carries it. It holds one message and no queue: a sender
// builds the next when the last has gone. Every method is safe from any thread, at any time.
template <typename Message>
class StreamWriter {
 public:
  // Called on the transport's threads, so they must not block. Both are dropped after `gone`.
  struct Listener {
    absl::AnyInvocable<void()> ready;  // The last message has gone to the transport's buffers.
    absl::AnyInvocable<void()> gone;   // The stream has ended, at either end. Called once.
  };

  virtual ~StreamWriter() = default;

  // Call it at most once, before the first Send. If the stream has already ended, `gone` is called
  // at once.
  virtual void Listen(Listener listener) = 0;

  // Whether the stream is open and the last message has gone.
  virtual bool ready() const = 0;

  // Returns false, dropping the message, unless ready.
  virtual bool Send(Message message) = 0;

  // Ends the stream after the message in flight. Only the first call counts.
  virtual void Close(const absl::Status& status) = 0;

  // Ends the stream at once, for a client that has stopped reading.
  virtual void Abort() = 0;
};

}  // namespace orrery::server
