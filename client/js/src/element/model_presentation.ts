// One model, which plays its clips. All comes from its GLB file, so one signed URL is enough.

import {
  type AnimationClip,
  AnimationMixer,
  Box3,
  MathUtils,
  PerspectiveCamera,
  PMREMGenerator,
  Scene,
  Sphere,
  Vector3,
  type WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import type { GLTF } from "three/addons/loaders/GLTFLoader.js";

import { steadySeconds } from "../api/pacing.js";
import { isHidden, makeLoader, type Visibility } from "../three/gltf.js";
import { disposeRenderer, fitCanvas, makeRenderer } from "../three/renderer.js";
import { keepShowing, type Stage } from "./presentation.js";

const FOV_DEGREES = 30;
const TOWARDS_EYE = new Vector3(0.5, 0.3, 0.8).normalize();
/** The camera frames so many poses of the first clip that plays. */
const FRAMED_POSES = 6;
const FADE_SECONDS = 0.2;
const ENVIRONMENT_PIXELS = 64;
const ENVIRONMENT_INTENSITY = 0.7;

export class ModelPresentation {
  /** Called once the model has come. */
  onLoad?: () => void;
  private gltf?: GLTF;
  private mixer?: AnimationMixer;
  private playing?: AnimationClip;
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly camera = new PerspectiveCamera(FOV_DEGREES);
  private readonly orbit: OrbitControls;
  private isOnScreen = true;
  private drawn = { key: "", at: 0 };

  /** `wanted` is as in `play`. */
  constructor(
    private readonly stage: Stage,
    download: () => Promise<Response>,
    private wanted: string | undefined,
  ) {
    const canvas = stage.frame.appendChild(document.createElement("canvas"));
    this.renderer = makeRenderer(canvas, true);
    this.orbit = new OrbitControls(this.camera, canvas);
    const visibility = new IntersectionObserver((entries) => {
      this.isOnScreen = entries[entries.length - 1].isIntersecting;
    });
    visibility.observe(canvas);
    stage.signal.addEventListener("abort", () => {
      visibility.disconnect();
      this.orbit.dispose();
      disposeRenderer(this.renderer);
    });
    void keepShowing(stage, async () => {
      const gltf = await makeLoader().parseAsync(await (await download()).arrayBuffer(), "");
      if (!stage.signal.aborted) this.show(gltf);
    });
  }

  /** Their names. */
  get clips(): string[] {
    return this.gltf?.animations.map(({ name }) => name) ?? [];
  }

  /** The one that plays, or empty. */
  get clip(): string {
    return this.playing?.name ?? "";
  }

  /** An empty name is the rest pose. With none, it plays its walk, or else its first clip. */
  play(name: string | undefined, fadeSeconds = FADE_SECONDS): void {
    this.wanted = name;
    const { gltf, mixer, playing } = this;
    if (!gltf || !mixer) return;
    const clips = gltf.animations;
    const usual = clips.find((clip) => /walk/i.test(clip.name)) ?? clips.at(0);
    const next = name === undefined ? usual : clips.find((clip) => clip.name === name);
    if (name && !next) this.stage.report("error", `the model has no clip "${name}"`);
    else this.stage.report("showing");
    if (next === playing) return;
    this.playing = next;
    if (!next) return void mixer.stopAllAction();
    const action = mixer.clipAction(next).reset().play();
    if (playing) action.crossFadeFrom(mixer.clipAction(playing), fadeSeconds);
  }

  private show(gltf: GLTF): void {
    const { renderer, scene } = this;
    const generator = new PMREMGenerator(renderer);
    const options = { size: ENVIRONMENT_PIXELS };
    scene.environment = generator.fromScene(new RoomEnvironment(), 0.04, 0.1, 100, options).texture;
    scene.environmentIntensity = ENVIRONMENT_INTENSITY;
    generator.dispose();
    gltf.scene.traverse((object) => {
      // The bounds of a skinned mesh are those of one pose.
      object.frustumCulled = false;
      object.visible = !isHidden(object.userData.gltfExtensions as Visibility | undefined);
    });
    scene.add(gltf.scene);
    this.gltf = gltf;
    this.mixer = new AnimationMixer(gltf.scene);
    this.play(this.wanted);
    this.frame(this.mixer);
    this.drawn.at = steadySeconds();
    this.draw();
    renderer.setAnimationLoop(() => this.isOnScreen && this.draw());
    this.onLoad?.();
  }

  private frame(mixer: AnimationMixer): void {
    const { camera, orbit, scene, playing } = this;
    const box = new Box3();
    for (let i = playing ? FRAMED_POSES - 1 : 0; i >= 0; i--) {
      mixer.setTime((i / FRAMED_POSES) * (playing?.duration ?? 0));
      scene.updateMatrixWorld();
      box.expandByObject(scene, true);
    }
    const sphere = box.getBoundingSphere(new Sphere());
    const radius = sphere.radius > 0 ? sphere.radius : 1;
    fitCanvas(this.renderer, camera);
    const tangent = Math.tan(MathUtils.degToRad(FOV_DEGREES) / 2) * Math.min(camera.aspect, 1);
    const distance = radius / Math.sin(Math.atan(tangent));
    camera.position.copy(sphere.center).addScaledVector(TOWARDS_EYE, distance);
    Object.assign(camera, { near: radius / 100, far: 20 * distance });
    Object.assign(orbit, { minDistance: radius / 10, maxDistance: 10 * distance });
    orbit.target.copy(sphere.center);
    orbit.update();
  }

  private draw(): void {
    const { renderer, camera, playing } = this;
    const now = steadySeconds();
    const { clientWidth, clientHeight } = renderer.domElement;
    const key = [
      ...camera.position,
      ...this.orbit.target,
      clientWidth,
      clientHeight,
      playing && now,
    ].join();
    this.mixer?.update(now - this.drawn.at);
    if (key !== this.drawn.key) {
      fitCanvas(renderer, camera);
      camera.updateProjectionMatrix();
      renderer.render(this.scene, camera);
    }
    this.drawn = { key, at: now };
  }
}
