#include "sim/spatial/octree.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <vector>

#include "sim/base/random.h"
#include "sim/base/workers.h"
#include "sim/spatial/ray.h"
#include "tests/allocations/allocations.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

std::vector<uint32_t> Found(const Octree& tree, const Region& region) {
  std::vector<uint32_t> slots;
  tree.Query(region, slots);
  std::ranges::sort(slots);
  return slots;
}

glm::dvec3 Anywhere(Random& random, double reach) {
  return {random.Between(-reach, reach), random.Between(-reach, reach),
          random.Between(-reach, reach)};
}

// `count` spheres of half a metre, on a plain 200 m wide.
std::vector<Sphere> Crowd(size_t count, const glm::dvec3& middle = {0, 0, 0}) {
  Random random(TestSeed(1));
  std::vector<Sphere> spheres(count);
  for (Sphere& sphere : spheres) {
    sphere = {middle + Anywhere(random, 100) * glm::dvec3(1, 0, 1), 0.5};
  }
  return spheres;
}

Octree TreeOf(const std::vector<Sphere>& spheres, const OctreeOptions& options = {}) {
  Octree tree(options);
  for (uint32_t slot = 0; slot < spheres.size(); ++slot) tree.Insert(slot, spheres[slot]);
  return tree;
}

// An octree and its plain twin, under the same random changes.
class Twins {
 public:
  explicit Twins(uint64_t seed)
      : random_(TestSeed(seed)),
        tree_({.leaf_size = 1 << random_.Below(6),
               .max_depth = static_cast<int>(10 + random_.Below(31))}),
        middle_(Anywhere(random_, std::array{0.0, 5e6, 1e15}[seed % 3])) {}

  void Change(double chance_to_remove) {
    const uint32_t slot = random_.Below(300);
    if (!plain_.contains(slot)) {
      tree_.Insert(slot, plain_[slot] = AnySphere());
    } else if (random_.Chance(chance_to_remove)) {
      tree_.Remove(slot);
      plain_.erase(slot);
    } else if (random_.Chance(0.3)) {
      tree_.Move(slot, plain_[slot] = AnySphere());
    } else {
      plain_[slot].center += Anywhere(random_, 1);
      plain_[slot].radius *= random_.Between(0.5, 1.5);
      tree_.Move(slot, plain_[slot]);
    }
  }

  void ExpectAgreement() {
    ASSERT_OK(tree_.Validate());
    ASSERT_EQ(tree_.size(), plain_.size());
    const glm::dvec3 point = AnyPoint();
    const glm::dquat facing = Facing(Anywhere(random_, 1));
    ExpectAgreement(Sphere{point, AnySize()});
    ExpectAgreement(Box{point, point + glm::dvec3(AnySize(), AnySize(), AnySize())});
    ExpectAgreement(Frustum::Perspective(point, facing, 70, 1.5, 0.1, 1 + AnySize()));
    ExpectAgreement(Frustum::Orthographic(point, facing, 1 + AnySize(), 1, 0, 100));
    ExpectAgreement(Ray{point, facing * glm::dvec3(0, 0, 1)});
    ExpectAgreement(Ray{point, {-1, 0, 0}, AnySize()});
  }

 private:
  // Whole numbers land on the faces of cells, on each other and exactly on the edges of regions.
  glm::dvec3 AnyPoint() {
    if (random_.Chance(0.4)) return glm::round(middle_ + Anywhere(random_, 3));
    return middle_ + Anywhere(random_, random_.Chance(0.95) ? 40 : 1e9);
  }
  double AnySize() {
    return random_.Chance(0.4) ? random_.Below(4) : std::exp2(random_.Between(-6, 7));
  }
  Sphere AnySphere() { return {AnyPoint(), AnySize() / (random_.Chance(0.9) ? 64 : 1)}; }

  void ExpectAgreement(const Region& region) {
    std::vector<uint32_t> expected;
    for (const auto& [slot, sphere] : plain_) {
      if (Touches(region, sphere)) expected.push_back(slot);
    }
    ASSERT_EQ(Found(tree_, region), expected) << "shape " << region.index();
  }

  void ExpectAgreement(const Ray& ray) {
    std::vector<std::pair<double, uint32_t>> expected;
    for (const auto& [slot, sphere] : plain_) {
      if (const auto distance = Entry(ray, sphere)) expected.emplace_back(*distance, slot);
    }
    std::ranges::sort(expected);
    std::vector<Crossing> crossings;
    tree_.Query(ray, crossings);
    std::vector<std::pair<double, uint32_t>> found;
    found.reserve(crossings.size());
    for (const Crossing& crossing : crossings) found.emplace_back(crossing.distance, crossing.slot);
    ASSERT_EQ(found, expected);
  }

  Random random_;
  Octree tree_;
  glm::dvec3 middle_;
  std::map<uint32_t, Sphere> plain_;
};

TEST(Octree, AgreesWithBruteForceUnderRandomChanges) {
  for (uint64_t seed = 0; seed < 45; ++seed) {
    SCOPED_TRACE(seed);
    Twins twins(seed);
    for (int step = 0; step < 3000; ++step) {
      twins.Change(step / 500 % 2 == 0 ? 0.05 : 0.95);
      if (step % 20 != 0) continue;
      ASSERT_NO_FATAL_FAILURE(twins.ExpectAgreement());
    }
  }
}

TEST(Octree, HoldsAnyFinitePositionAndRadius) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  constexpr double kSmallest = std::numeric_limits<double>::denorm_min();
  std::vector<Sphere> spheres = {{{0, 0, 0}, kLargest}};
  for (const double x : {0.0, kSmallest, 1e-9, 5e6, 0x1p60, 1e150, 0x1p1000, kLargest}) {
    for (const double sign : {1, -1, 1, -1}) spheres.push_back({{sign * x, 1, -x}, 0});
  }
  for (const int max_depth : {0, 18, OctreeOptions::kDeepest}) {
    Octree tree = TreeOf(spheres, {.leaf_size = 1, .max_depth = max_depth});
    for (uint32_t slot = 1; slot < spheres.size(); ++slot) {
      ASSERT_OK(tree.Validate());
      EXPECT_THAT(Found(tree, Sphere{spheres[slot].center, 0}), testing::IsSupersetOf({0U, slot}));
      tree.Remove(slot);
    }
  }
}

TEST(Octree, OutliersCostTheRestNoDetail) {
  Octree tree = TreeOf(Crowd(5000));
  const Octree::Statistics before = tree.Measure();
  tree.Insert(5000, {{5e6, 0, 5e6}, 1});
  tree.Insert(5001, {{1e200, 0, -1e200}, 1});
  const Octree::Statistics after = tree.Measure();
  EXPECT_EQ(after.fullest_cell, before.fullest_cell);
  EXPECT_LE(after.levels, before.levels + 1);
  EXPECT_LE(after.cells, before.cells + 4);
  EXPECT_THAT(Found(tree, Sphere{{5e6, 0, 5e6}, 10}), ElementsAre(5000));
}

TEST(Octree, DividesAsFinelyFarFromTheOrigin) {
  const Octree tree = TreeOf(Crowd(5000, {5e6, 0, -5e6}), {.leaf_size = 8});
  EXPECT_LE(tree.Measure().fullest_cell, 8);
  EXPECT_LE(tree.Measure().levels, 12);
}

TEST(Octree, MaxDepthSetsTheSmallestCell) {
  const std::vector<Sphere> crowd = Crowd(1000, {128, 0, 128});
  EXPECT_EQ(TreeOf(crowd, {.leaf_size = 4, .max_depth = 8}).Measure().cells, 2);  // Root, 256 m.
  EXPECT_EQ(TreeOf(crowd, {.leaf_size = 4, .max_depth = 9}).Measure().cells, 2 + 4);
}

TEST(Octree, AMovedItemLeavesItsOldCell) {
  Octree tree = TreeOf(Crowd(1000));
  tree.Insert(1000, {{0, 50, 0}, 1});
  tree.Move(1000, {{-900, -50, 0}, 1});
  EXPECT_THAT(Found(tree, Sphere{{0, 50, 0}, 5}), IsEmpty());
  EXPECT_THAT(Found(tree, Sphere{{-900, -50, 0}, 5}), ElementsAre(1000));
}

TEST(Octree, ManyAtOnePointShareOneCell) {
  const Octree tree = TreeOf(std::vector(50'000, Sphere{{1, 2, 3}, 0}), {.max_depth = 40});
  EXPECT_OK(tree.Validate());
  EXPECT_EQ(tree.Measure().cells, 2);
  EXPECT_THAT(Found(tree, Sphere{{1, 2, 3}, 0}), SizeIs(50'000));
}

TEST(Octree, ABigItemIsFoundFarFromItsCentre) {
  Octree tree = TreeOf(Crowd(1000));
  const Frustum looking_away = Frustum::Perspective({0, 0, 900}, Facing({0, 0, 1}), 60, 1, 1, 50);
  tree.Move(7, {tree.SphereOf(7).center, 1100});
  EXPECT_THAT(Found(tree, looking_away), ElementsAre(7));
  tree.Move(7, {tree.SphereOf(7).center, 1});
  EXPECT_THAT(Found(tree, looking_away), IsEmpty());
}

TEST(Octree, ReclaimsEmptyCells) {
  Octree tree = TreeOf(Crowd(3000), {.leaf_size = 4});
  EXPECT_GT(tree.Measure().cells, 750);
  for (uint32_t slot = 0; slot < 3000; ++slot) tree.Remove(slot);
  EXPECT_OK(tree.Validate());
  EXPECT_EQ(tree.Measure().cells, 1);
  EXPECT_FALSE(tree.Contains(0));
}

TEST(Octree, QueriesAppend) {
  const Octree tree = TreeOf({{{0, 0, 5}, 1}});
  std::vector<uint32_t> slots = {9};
  tree.Query(Sphere{{0, 0, 0}, 4}, slots);
  EXPECT_THAT(slots, ElementsAre(9, 0));
  std::vector<Crossing> crossings = {{9, 100}};
  tree.Query(Ray{}, crossings);
  EXPECT_THAT(crossings, ElementsAre(testing::FieldsAre(9, 100), testing::FieldsAre(0, 4)));
}

TEST(Octree, BulkMovesGiveTheSameTreeAtAnyNumberOfThreads) {
  std::vector<Sphere> spheres = Crowd(30'000);
  std::vector<uint32_t> slots(spheres.size());
  std::iota(slots.begin(), slots.end(), 0);
  Octree alone = TreeOf(spheres);
  Octree shared = alone;
  Workers workers(3);
  Random random(TestSeed(2));
  for (int tick = 0; tick < 4; ++tick) {
    for (Sphere& sphere : spheres) sphere.center += Anywhere(random, 1);
    alone.Move(slots, spheres, Workers::Serial());
    shared.Move(slots, spheres, workers);
  }
  ASSERT_OK(shared.Validate());
  for (const uint32_t slot : slots) ASSERT_EQ(shared.SphereOf(slot), spheres[slot]);
  std::vector<uint32_t> first;
  std::vector<uint32_t> second;
  alone.Query(Sphere{{0, 0, 0}, 80}, first);
  shared.Query(Sphere{{0, 0, 0}, 80}, second);
  EXPECT_EQ(first, second);
}

TEST(Octree, ASteadyTickAllocatesNothing) {
  std::vector<Sphere> spheres = Crowd(2000);
  std::vector<uint32_t> slots(spheres.size());
  std::iota(slots.begin(), slots.end(), 0);
  Octree tree = TreeOf(spheres, {.leaf_size = 8});
  std::vector<uint32_t> found;
  const auto turn_once = [&] {
    for (int tick = 0; tick < 36; ++tick) {
      const glm::dquat turn = glm::angleAxis(glm::radians(10.0), glm::dvec3(0, 1, 0));
      for (Sphere& sphere : spheres) sphere.center = turn * sphere.center;
      tree.Move(slots, spheres, Workers::Serial());
      found.clear();
      tree.Query(Sphere{{0, 0, 0}, 50}, found);
    }
  };
  turn_once();
  const size_t before = AllocationCount();
  turn_once();
  EXPECT_EQ(AllocationCount(), before);
}

TEST(Entry, MeasuresAlongTheRay) {
  EXPECT_EQ(Entry(Ray{}, Sphere{{0, 0, 5e6}, 0.25}), 5e6 - 0.25);
  EXPECT_EQ(Entry(Ray{}, Sphere{{0, 0, -1}, 2}), 0);
  EXPECT_EQ(Entry(Ray{}, Sphere{{0, 0, -3}, 2}), std::nullopt);
  EXPECT_EQ(Entry(Ray{.length = 2}, Sphere{{0, 0, 5}, 2}), std::nullopt);
  EXPECT_EQ(Entry(Ray{}, Box{{0, 0, 3}, {1, 1, 3}}), 3);
  EXPECT_EQ(Entry(Ray{}, Box{{0.5, 0, 3}, {1, 1, 4}}), std::nullopt);
}

}  // namespace
}  // namespace orrery
