// The box that finds an entity by its name, anywhere in the world.

import type { Server } from "../api/server";
import type { Stage } from "../stage";
import { byId } from "./dom";
import { showFailure } from "./toasts";

const MAX_SUGGESTIONS = 12;

export function listenForSearches(server: Server, stage: Stage): void {
  const input = byId("find-name", "input");
  input.oninput = () => {
    const wanted = input.value.toLowerCase();
    const names = [...(stage.session?.mirror.figures.values() ?? [])]
      .map(({ entity }) => entity.name)
      .filter((name) => name.toLowerCase().includes(wanted))
      .slice(0, MAX_SUGGESTIONS);
    byId("find-names", "datalist").replaceChildren(...names.map((name) => new Option(name, name)));
  };
  byId("find", "form").onsubmit = (event) => {
    event.preventDefault();
    const [world, entity] = [stage.session?.world, input.value];
    if (!world || !entity) return;
    server.worlds.getEntity({ world, entity }).then(() => {
      stage.follow(entity);
      byId("canvas", "canvas").focus();
    }, showFailure("find it"));
  };
}
