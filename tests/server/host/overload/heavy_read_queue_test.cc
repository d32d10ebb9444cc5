#include "server/host/worlds/heavy_read_queue.h"

#include <sys/resource.h>
#include <unistd.h>

#include <deque>

#include "tests/server/host/overload/crowded_world.h"

namespace orrery::server {
namespace {

class HeavyReads : public testing::Test {
 protected:
  // The first letter of `job` names its requester.
  void Submit(const std::string& job, bool gone = false) {
    queue_.Submit(
        {job.substr(0, 1), [gone] { return gone; }}, [this, job] { ran_.push_back(job); },
        Fulfil(answers_.emplace_back()));
  }

  std::vector<std::string> ran_;
  std::deque<FutureStatus> answers_;
  HeavyReadQueue queue_{{.threads = 1, .niceness = 1, .max_waiting = 4}};
};

TEST_F(HeavyReads, RequestersTakeTurnsAndTheGreediestIsRefused) {
  {
    const ReadThreadBlocker blocker(queue_);
    for (const char* job : {"a1", "a2", "a3", "a4", "a5", "b1"}) Submit(job);
    EXPECT_THAT(answers_[4].get(), FailsWith("READ_QUEUE_FULL", "--max-queued-reads"));
    EXPECT_THAT(answers_[3].get(), FailsWith("READ_QUEUE_FULL", "--max-queued-reads"));
    queue_.SubmitForStream(this, [&] { ran_.emplace_back("stream"); });
  }
  EXPECT_OK(answers_[2].get());
  EXPECT_THAT(ran_, testing::ElementsAre("a1", "b1", "stream", "a2", "a3"));
}

TEST_F(HeavyReads, AReadThatNobodyWaitsForIsNotRun) {
  Submit("a1", /*gone=*/true);
  EXPECT_TRUE(absl::IsCancelled(answers_[0].get()));
  EXPECT_THAT(ran_, testing::IsEmpty());
}

TEST_F(HeavyReads, TheyRunAtALowerPriority) {
  const auto niceness = [] { return getpriority(PRIO_PROCESS, gettid()); };
  int of_reads = 0;
  queue_.Submit({}, [&] { of_reads = niceness(); }, Fulfil(answers_.emplace_back()));
  EXPECT_OK(answers_[0].get());
  EXPECT_EQ(of_reads, std::min(niceness() + 1, 19));
}

}  // namespace
}  // namespace orrery::server
