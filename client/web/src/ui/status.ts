// Shows the connection's state: in a word at the top, and in full over an empty or stale world.

import type { Session } from "#client";
import type { Catalog } from "../catalog/catalog";
import { byId, setText } from "./dom";

interface Status {
  word: string;
  tone?: "good" | "bad";
  notice?: string;
}

export function showStatus(catalog: Catalog, session: Session | undefined): void {
  const { word, tone = "", notice = "" } = statusOf(catalog, session);
  const status = byId("status", "span");
  setText(status, word);
  status.dataset.tone = tone;
  const card = byId("notice", "p");
  setText(card, notice);
  card.hidden = !notice;

  const clock = byId("clock", "button");
  clock.disabled = !session?.connected || session.mirror.replaying;
  setText(clock, word === "Paused" ? "Resume world" : "Pause world");
}

function statusOf(catalog: Catalog, session: Session | undefined): Status {
  const error = session ? session.error : catalog.error;
  if (error) return { word: "Reconnecting", tone: "bad", notice: `Trying again: ${error}` };
  if (!session && catalog.known && catalog.worlds.length === 0) {
    return { word: "No world", notice: "There is no world yet. Drop a model here to start one." };
  }
  if (!session?.connected) return { word: "Connecting" };

  const { entities, synced, clock } = session.mirror;
  if (!synced) return { word: "Loading" };
  if (session.mirror.replaying) return { word: "Replay" };
  const isEmpty = entities.size === 0 && catalog.world(session.world)?.entityCount === 0;
  return {
    word: clock.pace === 0 ? "Paused" : "Live",
    tone: "good",
    notice: isEmpty ? "This world is empty. Drop a model here, or pick one under Models." : "",
  };
}
