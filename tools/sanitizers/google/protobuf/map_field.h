// Under ThreadSanitizer, protobuf's header gives maps members that the packaged library lacks. This
// one stands before it, and keeps the two layouts the same.

#pragma once

#pragma push_macro("__SANITIZE_THREAD__")
#undef __SANITIZE_THREAD__
#include_next <google/protobuf/map_field.h>
#pragma pop_macro("__SANITIZE_THREAD__")
