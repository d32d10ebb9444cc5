// Pauses, scrubs and changes an entity's clip, for this session alone.

import {
  type AnimationInput,
  clipTime,
  type Replica,
  type Rig,
  type SeenEntity,
} from "@orrery/client";
import { Queue } from "@orrery/client/internal";

import { byId, setOptions, setText } from "./dom";
import { rounded } from "./format";
import { attempt } from "./toasts";

const SPEEDS = [-1, 0.25, 0.5, 1, 2];
const FADE_SECONDS = 0.25;
/** The value of the option that shows a blend space. It is listed only while it is the choice. */
const BLEND = "\0blend";

export class ClipControls {
  private readonly panel = byId("animation", "section");
  private readonly clip = byId("clip", "select");
  private readonly speed = byId("speed", "select");
  private readonly play = byId("play", "button");
  private readonly scrub = byId("scrub", "input");
  private readonly release = byId("release", "button");
  private readonly changes = new Queue();
  private subject?: { replica: Replica; entity: string; paused: boolean };
  /** Counts the slider's moves, and those that have been sent or passed over. */
  private readonly seeks = { made: 0, done: 0 };

  constructor() {
    const { clip, speed, play, scrub, release } = this;
    clip.onchange = () => {
      // A fade takes world time, which does not pass in a paused world.
      const fadeSeconds = this.subject?.replica.clock.pace ? FADE_SECONDS : 0;
      void this.change({ clip: clip.value, fadeSeconds });
    };
    speed.onchange = () => void this.change({ speed: Number(speed.value) });
    play.onclick = () => void this.change({ paused: !this.subject?.paused });
    release.onclick = () => void this.change(undefined);
    scrub.oninput = async () => {
      const seek = ++this.seeks.made;
      await this.change(
        { time: Number(scrub.value), paused: true },
        () => seek === this.seeks.made,
      );
      this.seeks.done = seek;
    };
  }

  show(replica: Replica, seen: SeenEntity, rig: Rig, time: number): void {
    const { name, controller, privateController } = seen.description;
    const base = controller?.layers.find(({ layer }) => layer === 0);
    const playing = base?.playing;
    const blend = base?.oneShot ? undefined : base?.blend;
    const clip = rig.clips.get(playing?.clip ?? "");
    const paused = playing?.paused ?? false;
    const speed = playing?.speed ?? 1;
    this.subject = { replica, entity: name, paused };
    this.panel.hidden = rig.clips.size === 0;
    this.panel.dataset.private = String(privateController);

    const clips = [...rig.clips.keys()].map((each) => [each, each]);
    const speeds = [...new Set([...SPEEDS, speed])].sort((a, b) => a - b);
    if (blend) clips.unshift([BLEND, blend.points.map((point) => point.clip).join(" / ")]);
    setOptions(this.clip, [["", "Rest pose"], ...clips], blend ? BLEND : (playing?.clip ?? ""));
    setOptions(
      this.speed,
      speeds.map((each) => [String(each), `${rounded(each)}×`]),
      String(speed),
    );
    this.speed.disabled = this.play.disabled = !clip && !blend;
    this.scrub.disabled = !clip;
    setText(this.play, paused ? "Play" : "Pause");

    const duration = clip?.duration ?? 0;
    const at = playing ? clipTime(playing, duration, seen.poseTime(time)) : 0;
    this.scrub.max = String(duration);
    const isHeld = this.scrub.matches(":active") || this.seeks.done !== this.seeks.made;
    if (!isHeld) this.scrub.value = String(at);
    setText(byId("clip-time", "output"), `${at.toFixed(2)} / ${duration.toFixed(2)} s`);
    setText(
      byId("privacy", "p"),
      privateController ? "Only you see this animation." : "Changes here are for you alone.",
    );
    this.release.hidden = !privateController;
  }

  /**
   * Without an animation it gives the entity back to the world. Changes arrive in order, and one that
   * is no longer `wanted` when its turn comes is dropped.
   */
  private async change(animation: AnimationInput | undefined, wanted = () => true): Promise<void> {
    if (!this.subject) return;
    const { replica, entity } = this.subject;
    const send = async () =>
      wanted() && replica.animatePrivately({ entity, animation, release: !animation });
    await attempt(`animate ${entity}`, () => this.changes.run(send));
  }
}
