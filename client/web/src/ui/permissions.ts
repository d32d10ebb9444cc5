// Disables the controls that the user's token, or the state of the world, does not allow.

import { Role } from "@orrery/client/v1";

import type { Catalog } from "../catalog/catalog";
import type { WorldView } from "../world_view";

/** A control names one of these in its attribute data-needs. */
export function showPermissions(catalog: Catalog, { world, replica }: WorldView): void {
  const isAdmin = catalog.role === Role.ADMIN;
  const exists = catalog.world(world) !== undefined;
  const mayEdit = isAdmin && replica?.connected === true && !replica.replaying;
  const allowed = {
    server: catalog.mayEditServer,
    world: isAdmin && exists,
    edit: mayEdit,
    // The first model starts a world, on a server that has none.
    place: mayEdit || (catalog.mayEditServer && !replica),
    avatar: exists && (isAdmin || catalog.role === Role.PLAYER),
  };
  for (const [need, isAllowed] of Object.entries(allowed)) {
    const controls = document.querySelectorAll<HTMLButtonElement>(`[data-needs=${need}]`);
    for (const control of controls) control.toggleAttribute("disabled", !isAllowed);
  }
}
