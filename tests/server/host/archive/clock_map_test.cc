#include "server/host/archive/clock_map.h"

#include <gmock/gmock.h>

namespace orrery::server {
namespace {

absl::Time Second(double seconds) {
  return absl::FromUnixSeconds(1'000'000) + absl::Seconds(seconds);
}

TEST(ClockMapTest, FollowsPacesPausesStepsAndDowntime) {
  ClockMap map;
  map.Add({Second(0), 0, 1});
  map.Add({Second(10.25), 10, 0});
  map.Add({Second(20), 15, 0});
  map.Add({Second(30), 15, 2});
  map.Add({.utc = Second(40), .time = 35, .down = true});
  map.Add({Second(100), 35, 1});

  EXPECT_EQ(map.TimeAt(Second(-1)), std::nullopt);
  for (const auto& [utc, time] : std::vector<std::pair<double, double>>{
           {0, 0}, {4.5, 4.5}, {10.125, 10}, {19, 10}, {20, 15}, {35, 25}, {70, 35}, {165, 100}}) {
    EXPECT_EQ(map.TimeAt(Second(utc)), time) << utc;
  }
}

TEST(ClockMapTest, ACopyKeepsUpWhenTheSystemClockIsSetBackAndOldSegmentsGo) {
  ClockMap map;
  ClockMap copy;
  uint64_t copied = 0;
  for (size_t i = 0; i < 2 * ClockMap::kMaxSegments; ++i) {
    const auto time = static_cast<double>(i);
    map.Add({Second(i % 10 == 9 ? time - 3 : time), time, 1});
    if (i % 7 != 0) continue;
    for (const ClockSegment& segment : map.AddedSince(copied)) copy.Add(segment);
    copied = map.added();
    ASSERT_TRUE(std::ranges::is_sorted(map.segments(), std::less(), &ClockSegment::utc));
    ASSERT_EQ(copy.TimeAt(Second(time - 4)), map.TimeAt(Second(time - 4)));
    ASSERT_EQ(copy.segments().back(), map.segments().back());
  }
  EXPECT_LE(map.segments().size(), ClockMap::kMaxSegments);
  EXPECT_EQ(map.TimeAt(Second(0)), std::nullopt);
}

}  // namespace
}  // namespace orrery::server
