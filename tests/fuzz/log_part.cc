// The index of a stored log. It lists no entity twice, and finds no more in a part than protobuf
// does.

#include <set>
#include <string>

#include "server/host/archive/logged_entities.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  server::LoggedEntities logged;
  stored::WorldPart rest;
  if (!logged.AddPart(input, rest)) return;
  logged.Finish();
  stored::EntityState state;
  std::set<EntityId> ids;
  for (size_t index = 0; index < logged.size(); ++index) {
    logged.Read(index, state).IgnoreError();
    ORRERY_CHECK(ids.insert(logged.id(index)).second);
  }
  stored::WorldPart whole;
  if (!whole.ParseFromString(std::string(input))) return;
  ORRERY_CHECK(logged.size() <= static_cast<size_t>(whole.entities_size()));
  ORRERY_CHECK(rest.despawned_size() == whole.despawned_size());
}

}  // namespace orrery
