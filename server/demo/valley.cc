#include "server/demo/valley.h"

#include <span>
#include <utility>

#include "server/demo/mesh_builder.h"
#include "sim/base/random.h"

namespace orrery::server {
namespace {

constexpr int kSectors = 72;
constexpr double kSectorDegrees = 360.0 / kSectors;
constexpr double kHillStep = 22;

constexpr std::array<Rgb, 3> kGrass = {0x7fb254, 0x83b658, 0x7bae52};
constexpr Rgb kLeaves = 0x5f9c47;
constexpr std::array<Rgb, 3> kGravel = {0xdcc9a0, 0xd9c59b, 0xdfcda6};
constexpr std::array<Rgb, 3> kPaving = {0xd5cdc0, 0xcdc4b6, 0xdbd4c8};
constexpr std::array<Rgb, 1> kKerb = {0xaaa398};
constexpr std::array<Rgb, 1> kShallows = {0x5fb5cf};
constexpr std::array<Rgb, 1> kDeeps = {0x47a2c7};
constexpr std::array<Rgb, 6> kTulips = {0xe0524d, 0xf4c542, 0xee8fb3, 0xf29441, 0x9a74c9, 0xf6efe2};
constexpr std::array<Rgb, 5> kCrops = {0xe0c25f, 0x9cc25a, 0x6ba24e, 0xd2ac52, 0x8dbb58};

glm::vec3 Polar(double radius, double sector, double y) {
  const double angle = glm::radians(std::fmod(sector, kSectors) * kSectorDegrees);
  return {radius * std::sin(angle), y, radius * std::cos(angle)};
}

// A corner of the hills' mesh.
glm::vec3 HillCorner(int step, int sector) {
  const double radius = kHills.inner + step * kHillStep;
  const glm::dvec3 flat = Polar(radius, sector, 0);
  const double swell = std::sin(flat.x / 61 + 1) * std::sin(flat.z / 53 + 2) +
                       0.45 * std::sin(flat.x / 23 + flat.z / 37) +
                       0.2 * std::sin(flat.z / 11 - flat.x / 13);
  return Polar(radius, sector, glm::smoothstep(kHills.inner, 400.0, radius) * (30 + 15 * swell));
}

// Lays the land from the middle outwards, each ring starting where the last one ended.
class Landscape {
 public:
  void Level(double outer, std::span<const Rgb> colors, double y = 0) {
    if (y != y_) Band(radius_, y, kKerb, 1);
    Band(outer, y, colors, 1);
  }

  // Raised rows of flowers, in beds with gaps between them.
  void Tulips(const Belt& belt, int rows) {
    Level(belt.outer, kGrass);
    const double pitch = (belt.outer - belt.inner) / (rows + 1);
    for (int row = 1; row <= rows; ++row) {
      for (int bed = 0; bed < kSectors; bed += kSectorsInABed) {
        const Rgb color = kTulips[(bed / kSectorsInABed * 2 + (row - 1) / 2) % kTulips.size()];
        Row(belt.inner + row * pitch, bed, color);
      }
    }
  }

  void Crops(double outer) {
    Level(radius_ + 3, kGrass);
    Band((radius_ + outer - 3) / 2, 0, kCrops, 4);
    Band(outer - 3, 0, kCrops, 3);
    Level(outer, kGrass);
  }

  void Hills() {
    for (int step = 0; kHills.inner + step * kHillStep < kHills.outer; ++step) {
      for (int sector = 0; sector < kSectors; ++sector) {
        const glm::vec3 near = HillCorner(step, sector);
        const glm::vec3 far = HillCorner(step + 1, sector + 1);
        land_.Face({near, HillCorner(step + 1, sector), far}, AnyOf(kGrass));
        land_.Face({near, far, HillCorner(step, sector + 1)}, AnyOf(kGrass));
      }
    }
  }

  Asset Finish() && { return std::move(land_).Finish("valley", 1); }

 private:
  static constexpr int kSectorsInABed = 9;
  static constexpr int kHalfSectorsInAGap = 3;

  Rgb AnyOf(std::span<const Rgb> colors) { return colors[random_.Below(colors.size())]; }

  void Band(double outer, double y, std::span<const Rgb> colors, int sectors_in_a_patch) {
    Rgb color = 0;
    for (int sector = 0; sector < kSectors; ++sector) {
      if (sector % sectors_in_a_patch == 0) color = AnyOf(colors);
      std::vector corners = {Polar(radius_, sector, y_), Polar(outer, sector, y),
                             Polar(outer, sector + 1, y)};
      if (radius_ > 0) corners.push_back(Polar(radius_, sector + 1, y_));
      land_.Face(corners, color);
    }
    radius_ = outer;
    y_ = y;
  }

  // An uneven hedge of leaves with blossom on top, along most of a bed.
  void Row(double radius, int first_sector, Rgb color) {
    using Section = std::array<glm::vec3, 4>;
    const auto section_at = [&](double sector) {
      const auto shoulder = [&](double side) {
        return Polar(radius + side * random_.Between(0.34, 0.52), sector,
                     random_.Between(0.3, 0.46));
      };
      return Section{Polar(radius - 0.4, sector, 0), shoulder(-1), shoulder(1),
                     Polar(radius + 0.4, sector, 0)};
    };
    const std::array<Rgb, 3> shades = {color, color - 0x0c0c0c, color + 0x080808};
    Section last = section_at(first_sector);
    land_.Face({last[3], last[2], last[1], last[0]}, kLeaves);
    for (int step = 1; step <= 2 * kSectorsInABed - kHalfSectorsInAGap; ++step) {
      const Section next = section_at(first_sector + step / 2.0);
      land_.Face({last[0], last[1], next[1], next[0]}, kLeaves);
      land_.Face({last[1], last[2], next[2]}, AnyOf(shades));
      land_.Face({last[1], next[2], next[1]}, AnyOf(shades));
      land_.Face({last[2], last[3], next[3], next[2]}, kLeaves);
      last = next;
    }
    land_.Face({last[0], last[1], last[2], last[3]}, kLeaves);
  }

  MeshBuilder land_;
  Random random_{1};
  double radius_ = 0;
  double y_ = kWaterLevel;
};

}  // namespace

glm::dvec3 ValleyPoint(double radius, double degrees) {
  const double angle = glm::radians(degrees);
  glm::dvec3 point(radius * std::sin(angle), 0, radius * std::cos(angle));
  if (radius <= kHills.inner) return point;

  const double outward = (radius - kHills.inner) / kHillStep;
  const double around = glm::mod(degrees, 360.0) / kSectorDegrees;
  const auto corner = [&](int step, int sector) -> glm::dvec3 {
    return HillCorner(static_cast<int>(outward) + step, static_cast<int>(around) + sector);
  };
  const glm::dvec3 near = corner(0, 0);
  const glm::dvec3 diagonal = corner(1, 1) - near;
  const glm::dvec3 third = glm::cross(diagonal, point - near).y < 0 ? corner(1, 0) : corner(0, 1);
  const glm::dvec3 normal = glm::cross(diagonal, third - near);
  point.y = glm::dot(normal, near - point) / normal.y;
  return point;
}

Asset MakeValley() {
  Landscape valley;
  valley.Level(kLakeRadius - 1.2, kDeeps, kWaterLevel);
  valley.Level(kLakeRadius, kShallows, kWaterLevel);
  valley.Level(kSquare.inner, kKerb);
  valley.Level(kSquare.middle(), kPaving);
  valley.Level(kSquare.outer, kPaving);
  valley.Level(kPark.outer, kGrass);
  valley.Level(kRoads[0].outer, kGravel);
  valley.Tulips({kRoads[0].outer, kRoads[1].inner}, 6);
  valley.Level(kRoads[1].outer, kGravel);
  valley.Level(kCanal.inner, kKerb);
  valley.Level(kCanal.outer, kDeeps, kWaterLevel);
  valley.Level(kRoads[2].inner, kKerb);
  valley.Level(kRoads[2].outer, kPaving);
  valley.Level(kVillage.outer, kGrass);
  for (size_t road = 3; road < kRoads.size(); ++road) {
    if (road > 3) valley.Crops(kRoads[road].inner);
    valley.Level(kRoads[road].outer, kGravel);
  }
  valley.Level(kHills.inner, kGrass);
  valley.Hills();
  return std::move(valley).Finish();
}

}  // namespace orrery::server
