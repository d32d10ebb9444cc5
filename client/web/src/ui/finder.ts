// The box that finds an entity by a part of its name, anywhere in the world.

import { type Client, Code, isError, type Replica } from "@orrery/client";

import type { WorldView } from "../world_view";
import { byId } from "./dom";
import { attempt } from "./toasts";

const MAX_SUGGESTIONS = 12;
/** Beyond the view, a part of a name is sought among so many of the oldest entities. */
const SEARCH = { pages: 10, pageSize: 2000 };

export function listenForSearches(client: Client, worldView: WorldView): void {
  const input = byId("find-name", "input");
  input.oninput = () => {
    const names = matches(namesInView(worldView.replica), input.value).slice(0, MAX_SUGGESTIONS);
    byId("find-names", "datalist").replaceChildren(...names.map((name) => new Option(name, name)));
  };
  byId("find", "form").onsubmit = (event) => {
    event.preventDefault();
    const { replica } = worldView;
    if (!replica || !input.value.trim()) return;
    void attempt("find it", async () => {
      const name = await search(client, replica, input.value);
      worldView.select(name);
      worldView.follow(name);
      worldView.viewport.canvas.focus();
    });
  };
}

/** The very name comes first, then what is in view, and then the rest of the world. */
async function search(client: Client, replica: Replica, text: string): Promise<string> {
  const { world, session } = replica;
  try {
    return (await client.getEntity({ world, session, entity: text })).name;
  } catch (error) {
    if (!isError(error, Code.NotFound, Code.InvalidArgument)) throw error;
  }
  let found = matches(namesInView(replica), text).at(0);
  let pageToken = "";
  for (let pages = 0; !found && pages < SEARCH.pages; pages++) {
    const request = { world, session, pageToken, pageSize: SEARCH.pageSize };
    const { entities, nextPageToken } = await client.listEntities(request);
    const names = entities.map(({ name }) => name);
    found = matches(names, text).at(0);
    pageToken = nextPageToken;
    if (!pageToken) break;
  }
  if (!found) throw new Error(`no name has "${text}" in it`);
  return found;
}

function namesInView(replica: Replica | undefined): string[] {
  return [...(replica?.entities.values() ?? [])].map(({ name }) => name);
}

/** The names that have every word of `text`, in any case and without accents; shortest first. */
function matches(names: string[], text: string): string[] {
  const plain = (words: string) => words.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain(text).match(/[\p{L}\p{N}]+/gu) ?? [text];
  return names
    .filter((name) => words.every((word) => plain(name).includes(word)))
    .sort((a, b) => a.length - b.length || a.localeCompare(b));
}
