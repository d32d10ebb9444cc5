orrery_library(orrery_test_allocations)
# Clang's TSan has an operator new of its own, which cannot be replaced. It sees this one's malloc.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  target_link_options(orrery_test_allocations INTERFACE -fno-sanitize-link-c++-runtime)
endif()
