// Three servers, two render workers and their database are killed, paused and restarted under load.

#include <mutex>
#include <random>
#include <thread>

#include "orrery/v1/render.pb.h"
#include "tests/e2e/cluster/cluster_fixture.h"
#include "tests/e2e/harness/test_worker.h"
#include "tests/e2e/storage/fixture/writer.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

// Has the database itself note each entry that it takes, with the lease as it stood and the pod
// that really wrote. A note commits only if its entry does.
constexpr const char* kAudit = R"(
CREATE TABLE public.audit (world text, sequence bigint, epoch bigint, owner text, writer text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO public.audit VALUES (new.name, new.last_sequence, new.epoch, 'orrery ' || new.owner,
                                   current_setting('application_name'));
  RETURN new;
END $$;
CREATE TRIGGER noting AFTER UPDATE OF last_sequence ON orrery.worlds
  FOR EACH ROW EXECUTE FUNCTION note();)";

class Chaos : public ClusterTest {
 protected:
  void SetUp() override {
    for (int worker = 0; worker < kWorkers; ++worker) StartWorker(worker);
    flags_ = UsingWorkers({&*workers_[0], &*workers_[1]},
                          {"--lease-seconds", "2", "--compact-log-bytes", "20000"});
    for (int pod = 0; pod < kPods; ++pod) Revive(pod);
    postgres_.Ask(kAudit);
    ASSERT_OK(pods_[0]->Upload("arm", ArmGlb()));
    for (const Writer& writer : writers_) ASSERT_OK(writer.MakeWorld(*pods_[0]));

    for (Writer& writer : writers_) {
      Repeat([&](const rpc::Caller& pod) { writer.Run(pod, /*most=*/50); });
    }
    Repeat([&](const rpc::Caller& pod) { Draw(pod); });
  }

  // Workers need to come back where they were, so they take ports that nothing else is given.
  void StartWorker(int worker) {
    const std::string host = postgres_.address().substr(0, postgres_.address().find(':'));
    workers_[worker].emplace(
        std::vector<std::string>{"--grpc", absl::StrFormat("%s:%d", host, 15500 + worker)});
  }

  void KillWorker(int worker) {
    workers_[worker]->process().Signal(SIGKILL);
    workers_[worker]->Stop();
  }

  void Revive(int pod) {
    Start(pod);
    const std::lock_guard lock(mutex_);
    callers_[pod] = pods_[pod]->caller().WithTimeout(1);
  }

  // Like a client behind a load balancer that knows nothing: each time with any pod, dead or alive.
  void Repeat(const std::function<void(const rpc::Caller&)>& work) {
    clients_.emplace_back([this, work, seed = clients_.size()](const std::stop_token& stop) {
      for (std::mt19937 random(TestSeed(seed)); !stop.stop_requested();) {
        std::unique_lock lock(mutex_);
        const rpc::Caller pod = *callers_[random() % kPods];
        lock.unlock();
        work(pod);
        // Not a wait for anything: it leaves the servers some of the machine.
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    });
  }

  void Draw(const rpc::Caller& pod) {
    const auto picture = pod.Unary<v1::Picture>(
        "Snapshot",
        FromJson<v1::SnapshotRequest>(R"({"world": "calls", "width": 32, "height": 32})"));
    if (picture.ok()) {
      EXPECT_EQ(picture->data().substr(1, 3), "PNG");
      ++pictures_;
    } else {
      EXPECT_TRUE(absl::IsUnavailable(picture.status()) ||
                  absl::IsDeadlineExceeded(picture.status()))
          << picture.status();
    }
  }

  // Every world takes writes, and pictures come.
  void AwaitService() {
    std::vector<int> goals;
    goals.reserve(writers_.size());
    for (const Writer& writer : writers_) goals.push_back(writer.acknowledged() + 60);
    const int pictures = pictures_ + 1;
    ASSERT_TRUE(Eventually([&] {
      return HasFailure() ||
             (pictures_ > pictures &&
              std::ranges::equal(writers_, goals, std::greater(), &Writer::acknowledged));
    }));
  }

  // The one that has the most to lose.
  int BusiestPod() const {
    return std::ranges::max({0, 1, 2}, {}, [&](int pod) { return WorldsOn(pod); });
  }

  void AwaitUnready() const {
    for (const auto& pod : pods_) {
      EXPECT_TRUE(Eventually([&] { return pod->Get("/readyz").status == 503; }));
    }
  }

  void KillAPodAndAWorker(int worker) {
    const int pod = BusiestPod();
    Kill(pod);
    KillWorker(worker);
    AwaitService();
    Revive(pod);
    StartWorker(worker);
  }

  void PauseAPodAndAWorker(int worker) {
    const std::array paused = {&pods_[BusiestPod()]->process(), &workers_[worker]->process()};
    for (const Process* process : paused) process->Signal(SIGSTOP);
    AwaitService();
    for (const Process* process : paused) process->Signal(SIGCONT);
  }

  void RestartAPod() {
    const int pod = BusiestPod();
    pods_[pod].reset();
    Revive(pod);
  }

  void CrashTheDatabaseAndAPod() {
    const int pod = BusiestPod();
    postgres_.Kill();
    AwaitUnready();
    Kill(pod);
    postgres_.Start();
    Revive(pod);
  }

  void PauseTheDatabase() {
    postgres_.Signal(SIGSTOP);
    AwaitUnready();
    postgres_.Signal(SIGCONT);
  }

  // Too briefly for any lease to run out.
  void BlinkTheDatabase() {
    postgres_.Kill();
    postgres_.Start();
  }

  static constexpr int kWorkers = 2;

  std::array<std::optional<TestWorker>, kWorkers> workers_;
  std::array<Writer, 4> writers_ = {Writer("calls", 1), Writer("more-calls", 1),
                                    Writer("stream", 8), Writer("flood", 40)};
  std::atomic<int> pictures_ = 0;
  std::mutex mutex_;
  std::array<std::optional<rpc::Caller>, kPods> callers_;
  std::vector<std::jthread> clients_;
};

TEST_F(Chaos, NoAcknowledgedCommandIsLostOrDoubledAndNoWorldHasTwoWriters) {
  const std::function<void()> troubles[] = {
      [&] { KillAPodAndAWorker(0); },  [&] { PauseAPodAndAWorker(1); },
      [&] { RestartAPod(); },          [&] { CrashTheDatabaseAndAPod(); },
      [&] { PauseAPodAndAWorker(0); }, [&] { BlinkTheDatabase(); },
      [&] { PauseTheDatabase(); },     [&] { KillAPodAndAWorker(1); }};
  AwaitService();
  for (const auto& trouble : troubles) {
    trouble();
    AwaitService();
    ASSERT_FALSE(HasFailure()) << "trouble " << &trouble - troubles;
  }
  clients_.clear();

  // What counts is what the database has.
  for (int pod = 0; pod < kPods; ++pod) Kill(pod);
  Start(0);
  int acknowledged = 0;
  for (const Writer& writer : writers_) {
    writer.CheckAll(AwaitEntities(*pods_[0], writer.world()));
    acknowledged += writer.acknowledged();
  }
  const auto count = [&](const std::string& rows) {
    return std::stoi(postgres_.Ask("SELECT count(*) FROM (" + rows + ") AS rows"));
  };
  EXPECT_EQ(count("SELECT FROM audit WHERE writer <> owner"), 0);
  EXPECT_EQ(count("SELECT FROM audit GROUP BY world, epoch HAVING count(DISTINCT writer) > 1"), 0);
  EXPECT_EQ(count("SELECT FROM audit GROUP BY world, sequence HAVING count(*) > 1"), 0);
  EXPECT_EQ(count("SELECT FROM audit AS a JOIN audit AS b USING (world) "
                  "WHERE b.sequence = a.sequence + 1 AND b.epoch < a.epoch"),
            0);
  const int owners = count("SELECT DISTINCT world, writer FROM audit");
  EXPECT_GT(owners, 2 * std::ssize(writers_));
  std::cout << acknowledged << " batches and " << pictures_ << " pictures, with " << owners
            << " owners\n";
}

}  // namespace
}  // namespace orrery
