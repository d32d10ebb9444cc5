#include <google/protobuf/descriptor.pb.h>
#include <sys/resource.h>

#include <future>
#include <list>

#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/readings.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

// On a connection of its own.
absl::Status Knock(const TestServer& server) {
  return rpc::Caller(rpc::OpenChannel(server.grpc_address()))
      .Unary<v1::ListWorldsResponse>("ListWorlds", v1::ListWorldsRequest())
      .status();
}

TEST(ConnectionTest, OneTooManyIsTurnedAwayUntilAnotherCloses) {
  TestServer server({"--max-grpc-connections=2"});
  ASSERT_OK(server.Do("ListWorlds", "{}"));
  {
    const RawConnection second(server.grpc_address());
    EXPECT_EQ(Knock(server).code(), absl::StatusCode::kUnavailable);
    EXPECT_TRUE(server.process().WaitForErrors("--max-grpc-connections"));
    EXPECT_OK(server.Do("ListWorlds", "{}"));
  }
  while (!Knock(server).ok()) std::this_thread::yield();
}

TEST(ConnectionTest, BothPortsRecoverAfterDescriptorsRanOut) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "UBSan needs a spare descriptor to check an object's type";
#endif
  TestServer server;
  const auto few = static_cast<rlim_t>(ReadMetrics(server).at("process_open_fds")) + 8;
  const rlimit limit = {few, few};
  ASSERT_EQ(prlimit(server.process().pid(), RLIMIT_NOFILE, &limit, nullptr), 0);
  {
    std::list<RawConnection> crowd;
    for (const std::string& address : {server.grpc_address(), server.http_address()}) {
      for (int i = 0; i < 16; ++i) crowd.emplace_back(address);
      ASSERT_TRUE(server.process().WaitForErrors("cannot accept a connection on " + address));
    }
  }
  EXPECT_OK(Knock(server));
  EXPECT_EQ(server.Get("/healthz").status, 200);
}

// Starts an operation of a call, and waits for whether it succeeds.
template <typename Start>
bool Succeeds(Start start) {
  std::promise<bool> promise;
  std::future<bool> outcome = promise.get_future();
  start([promise = std::move(promise)](bool ok) mutable { promise.set_value(ok); });
  return outcome.get();
}

TEST(ConnectionTest, ReflectionTakesOnlySoManyThreads) {
  google::protobuf::DescriptorPool pool;
  const auto* const file = pool.BuildFile(FromJson<google::protobuf::FileDescriptorProto>(R"(
      {"name": "reflection.proto", "package": "grpc.reflection.v1alpha", "messageType": [{"name": "M"}],
       "service": [{"name": "ServerReflection",
                    "method": [{"name": "ServerReflectionInfo", "inputType": "M", "outputType": "M"}]}]})"));
  ASSERT_NE(file, nullptr);
  const std::string list_services("\x3a\x00", 2);

  const TestServer server;
  const auto link = rpc::Link::Over(server.channel());
  std::vector<std::unique_ptr<rpc::Call>> calls;
  for (bool answered = true; answered && calls.size() < 100;) {
    rpc::Call& call = *calls.emplace_back(link->Start(*file->service(0)->method(0), {}));
    std::string answer;
    Succeeds([&](auto done) { call.Write(list_services, /*last=*/false, std::move(done)); });
    answered = Succeeds([&](auto done) { call.Read(&answer, std::move(done)); });
  }
  EXPECT_THAT(calls.size(), testing::AllOf(testing::Gt(16), testing::Le(33)));
  EXPECT_OK(server.Do("ListWorlds", "{}"));
}

TEST(ConnectionTest, OneCallTooManyIsRefusedUntilAnotherEnds) {
  const TestServer server({"--max-calls=4", "--demo"});
  std::list<rpc::Answers<v1::EventBatch>> streams;
  do {
    streams.push_back(server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "demo"})"));
  } while (streams.back().Next() && streams.size() < 9);
  EXPECT_EQ(streams.size(), 5);
  EXPECT_THAT(streams.back().Finish(), FailsWith("TOO_MANY_CALLS", "--max-calls"));

  streams.clear();
  while (!server.Do("ListWorlds", "{}").ok()) std::this_thread::yield();
}

}  // namespace
}  // namespace orrery
