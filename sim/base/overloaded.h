#pragma once

namespace orrery {

// One visitor from several lambdas: std::visit(Overloaded{[](const A&) {}, [](const B&) {}}, v).
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace orrery
