#include "proto/wire/patch/codes.h"

namespace orrery::wire {
namespace {

// Both ends must get the same bits, so the compiler may not fuse the product with the sum.
double AddProduct(double sum, double a, double b) {
  const volatile double product = a * b;
  return sum + product;
}

}  // namespace

void RestartLinearMotions(double time, v1::Entity& entity) {
  for (v1::Motion& motion : *entity.mutable_motions()) {
    if (!motion.has_linear()) continue;
    const double seconds = time - motion.start_time();
    const v1::Vec3& velocity = motion.linear().velocity();
    v1::Vec3& position = *entity.mutable_transform()->mutable_position();
    position.set_x(AddProduct(position.x(), velocity.x(), seconds));
    position.set_y(AddProduct(position.y(), velocity.y(), seconds));
    position.set_z(AddProduct(position.z(), velocity.z(), seconds));
    motion.set_start_time(time);
  }
}

}  // namespace orrery::wire
