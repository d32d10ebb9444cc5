// The box that finds an entity by its name, anywhere in the world.

import type { Server } from "#client";
import type { WorldView } from "../world_view";
import { byId } from "./dom";
import { showFailure } from "./toasts";

const MAX_SUGGESTIONS = 12;

export function listenForSearches(server: Server, worldView: WorldView): void {
  const input = byId("find-name", "input");
  input.oninput = () => {
    const wanted = input.value.toLowerCase();
    const names = [...(worldView.session?.mirror.entities.values() ?? [])]
      .map(({ entity }) => entity.name)
      .filter((name) => name.toLowerCase().includes(wanted))
      .slice(0, MAX_SUGGESTIONS);
    byId("find-names", "datalist").replaceChildren(...names.map((name) => new Option(name, name)));
  };
  byId("find", "form").onsubmit = (event) => {
    event.preventDefault();
    const [world, entity] = [worldView.session?.world, input.value];
    if (!world || !entity) return;
    server.worlds.getEntity({ world, entity }).then(() => {
      worldView.follow(entity);
      byId("canvas", "canvas").focus();
    }, showFailure("find it"));
  };
}
