// Shows the connection's state: in a word at the top, and in full over an empty or stale world.

import { Code, isError, type Replica } from "@orrery/client";

import type { Catalog } from "../catalog/catalog";
import type { WorldView } from "../world_view";
import { byId, setText } from "./dom";
import { explain } from "./explain";

interface Status {
  word: string;
  tone?: "good" | "bad";
  notice?: string;
}

export function showStatus(catalog: Catalog, worldView: WorldView): void {
  const { word, tone = "", notice = "" } = statusOf(catalog, worldView);
  const status = byId("status", "span");
  setText(status, word);
  status.dataset.tone = tone;
  const card = byId("notice", "p");
  setText(card, notice);
  card.hidden = !notice;
  const isPaused =
    worldView.replica?.connected &&
    !worldView.replica.replaying &&
    worldView.replica.clock.pace === 0;
  setText(byId("clock", "button"), isPaused ? "Resume world" : "Pause world");
}

function statusOf(catalog: Catalog, { world, replica, isDrawn }: WorldView): Status {
  const error = replica ? replica.error : catalog.error;
  if (isError(error, Code.Unauthenticated) && replica?.state !== "reconnecting") {
    return {
      word: "No access",
      tone: "bad",
      notice: `${sentence(explain(error))} Press Token to give one.`,
    };
  }
  if (replica?.state === "closed") return closedStatus(replica);
  if (replica?.error?.reason === "WORLD_NOT_FOUND") return missingStatus(replica.world, true);
  if (error)
    return { word: "Reconnecting", tone: "bad", notice: `Trying again: ${explain(error)}` };
  if (replica?.state === "stalled") {
    return {
      word: "No answer",
      tone: "bad",
      notice: "The server has stopped answering. This picture is out of date.",
    };
  }
  if (!replica && world !== undefined) {
    const notice = "A player sees the world only through an avatar. Press Walk.";
    return catalog.world(world) ? { word: "Not walking", notice } : missingStatus(world, false);
  }
  if (!replica && catalog.known && catalog.worlds.length === 0) {
    const advice = catalog.mayEditServer ? " Drop a model here to start one." : "";
    return { word: "No world", notice: `There is no world yet.${advice}` };
  }
  if (!replica?.connected) return { word: "Connecting" };
  if (!isDrawn) return { word: "Loading" };
  if (replica.replaying) return { word: "Replay" };

  const isEmpty = replica.entities.size === 0 && catalog.world(replica.world)?.entityCount === 0;
  const advice = catalog.mayEditServer ? " Drop a model here, or pick one under Models." : "";
  return {
    word: replica.clock.pace === 0 ? "Paused" : "Live",
    tone: "good",
    notice: isEmpty ? `This world is empty.${advice}` : "",
  };
}

function closedStatus({ error, world, session }: Replica): Status {
  if (error?.code === Code.NotFound) return missingStatus(world, session !== "");
  const cause = error ? explain(error) : "this view has been closed";
  return { word: "Disconnected", tone: "bad", notice: sentence(cause) };
}

function missingStatus(world: string, wasSeen: boolean): Status {
  const fact = wasSeen ? `The world "${world}" is gone.` : `There is no world "${world}".`;
  return { word: "No such world", tone: "bad", notice: `${fact} Choose another at the top.` };
}

function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
