// Scrubs, pauses and plays a world's history, for this session alone.

import type { Replica } from "@orrery/client";
import { oneAtATime } from "@orrery/client/internal";
import type { World } from "@orrery/client/v1";

import { byId, setOptions, setText } from "./dom";
import { showFailure } from "./toasts";

const PACES = [0.1, 0.25, 0.5, 1, 2, 5, 20];
/** How out of date a world's description may be. The oldest history has gone meanwhile. */
const STALE_SECONDS = 4;

export class Timeline {
  private readonly panel = byId("timeline", "section");
  private readonly play = byId("replay-play", "button");
  private readonly scrub = byId("replay-scrub", "input");
  private readonly pace = byId("replay-pace", "select");
  private readonly live = byId("replay-live", "button");
  private replica?: Replica;
  private chosenPace = 1;
  private dragging = false;
  /** Counts what has been asked for, and notes the last of it that has been answered. */
  private readonly requests = { made: 0, done: 0 };

  constructor() {
    const { play, scrub, pace, live } = this;
    play.onclick = () => {
      const next = this.paused ? this.chosenPace : 0;
      this.ask((replica) => replica.setPace(next));
    };
    pace.onchange = () => {
      this.chosenPace = Number(pace.value);
      if (this.replica?.replaying && !this.paused) {
        this.ask((replica) => replica.setPace(this.chosenPace));
      }
    };
    scrub.oninput = () => {
      const time = Math.min(Math.max(scrub.valueAsNumber, Number(scrub.min)), Number(scrub.max));
      this.ask((replica) => replica.seek(time, 0));
    };
    scrub.onpointerdown = () => (this.dragging = true);
    scrub.onpointerup = scrub.onpointercancel = () => (this.dragging = false);
    live.onclick = () => this.ask((replica) => replica.goLive());
  }

  show(replica: Replica | undefined, world: World | undefined): void {
    this.replica = replica;
    const replaying = replica?.replaying ?? false;
    this.panel.hidden = !replica?.connected || !(world?.history || replaying);
    if (!replica || !world || this.panel.hidden) return;

    const { time } = replica;
    if (!this.dragging && this.requests.done === this.requests.made) {
      const newest = Math.max(world.time, time);
      this.scrub.min = String(Math.min(oldestOf(world), time));
      this.scrub.max = String(newest);
      this.scrub.value = String(replaying ? time : newest);
    }
    setText(byId("replay-time", "output"), clockText(time));
    setText(this.play, this.paused ? "Play" : "Hold");
    const paces = PACES.map((pace) => [String(pace), `${pace}×`]);
    setOptions(this.pace, paces, String(this.chosenPace));
    this.live.disabled = !replaying;
  }

  private get paused(): boolean {
    return this.replica?.replaying === true && this.replica.replayPace === 0;
  }

  private ask(request: (replica: Replica) => Promise<unknown>): void {
    const { replica, requests } = this;
    if (!replica) return;
    const number = ++requests.made;
    this.sendNewest(() => request(replica).finally(() => (requests.done = number)));
  }

  private readonly sendNewest = oneAtATime(
    (send: () => Promise<unknown>) => send(),
    showFailure("replay the world"),
  );
}

/** The earliest time that the world is sure to have still. */
function oldestOf({ history, historySeconds, paused, pace, time }: World): number {
  const latest = paused ? time : time + STALE_SECONDS * pace;
  return Math.max(history?.oldestTime ?? time, latest - historySeconds);
}

/** As in "12:05.3". */
function clockText(seconds: number): string {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
