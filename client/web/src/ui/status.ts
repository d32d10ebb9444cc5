// Says how the connection stands: in a word at the top, and in full over an empty or stale world.

import type { Catalog } from "../live/catalog";
import type { Session } from "../live/session";
import { byId, setText } from "./dom";

interface Status {
  word: string;
  mood?: "good" | "bad";
  notice?: string;
}

export function showStatus(catalog: Catalog, session: Session | undefined): void {
  const { word, mood = "", notice = "" } = statusOf(catalog, session);
  const status = byId("status", "span");
  setText(status, word);
  status.dataset.mood = mood;
  const card = byId("notice", "p");
  setText(card, notice);
  card.hidden = !notice;

  const clock = byId("clock", "button");
  clock.disabled = !session?.connected;
  setText(clock, word === "Paused" ? "Resume world" : "Pause world");
}

function statusOf(catalog: Catalog, session: Session | undefined): Status {
  const trouble = session ? session.trouble : catalog.trouble;
  if (trouble) return { word: "Reconnecting", mood: "bad", notice: `Trying again: ${trouble}` };
  if (!session && catalog.known && catalog.worlds.length === 0) {
    return { word: "No world", notice: "There is no world yet. Drop a model here to start one." };
  }
  if (!session?.connected) return { word: "Connecting" };

  const { figures, synced, clock } = session.mirror;
  if (!synced) return { word: "Loading" };
  const isEmpty = figures.size === 0 && catalog.world(session.world)?.entityCount === 0;
  return {
    word: clock.pace === 0 ? "Paused" : "Live",
    mood: "good",
    notice: isEmpty ? "This world is empty. Drop a model here, or pick one under Models." : "",
  };
}
