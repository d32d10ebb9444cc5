// Entities' labels, over a finished frame. docs/labels.md says where they stand and when they hide.

import {
  Box2,
  Box3,
  BoxGeometry,
  type Camera,
  CanvasTexture,
  MathUtils,
  Mesh,
  MeshBasicMaterial,
  NearestFilter,
  OrthographicCamera,
  PlaneGeometry,
  Scene,
  SRGBColorSpace,
  Vector2,
  Vector3,
  type WebGLRenderer,
} from "three";

import type { Entity, Label } from "#proto/entity_pb";
import { Pose } from "../anim/pose.js";
import { toVector } from "../api/geometry.js";
import type { SeenEntity } from "../replica/seen_entity.js";
import type { EntityRenderer } from "./entity_renderer.js";
import { drawLabel, labelText } from "./label_text.js";
import { hiddenNodesOf, type Shape } from "./shape.js";

/** The nearest so many are tried. Each costs a draw call or two. */
const MOST_LABELS = 200;
/** In CSS pixels, between a label and its point. */
const GAP = 4;
/** A box grows by about this many pixels, so that it is never too small to see, nor inside its mesh. */
const BOX_MARGIN = 1;

interface Anchor {
  seen: SeenEntity;
  label: Label;
  /** In model space. */
  box: Box3;
  /** In device pixels from the canvas's bottom left. */
  pixel: Vector2;
  depth: number;
}

/** What one label keeps between frames. */
class LabelState {
  /** Its entity's box, for an occlusion query. */
  readonly probe: Mesh;
  readonly quad: Mesh<PlaneGeometry, MeshBasicMaterial>;
  /** What the last query that was answered found. */
  unoccluded = false;
  /** Whether a query is open, and whether the picture has changed since that was made. */
  query: "none" | "open" | "outdated" = "none";
  private readonly handle: WebGLQuery;
  /** Of the text and the look that the quad has. */
  private key = "";

  constructor(
    private readonly gl: WebGL2RenderingContext,
    shared: SharedParts,
  ) {
    this.handle = gl.createQuery();
    this.probe = new Mesh(shared.cube, shared.invisible);
    this.probe.frustumCulled = false;
    this.probe.onBeforeRender = () => gl.beginQuery(gl.ANY_SAMPLES_PASSED, this.handle);
    this.probe.onAfterRender = () => gl.endQuery(gl.ANY_SAMPLES_PASSED);
    const overlay = { transparent: true, depthTest: false, toneMapped: false };
    this.quad = new Mesh(shared.square, new MeshBasicMaterial(overlay));
  }

  /** Takes the query's answer if it has come. Returns whether the frame needs drawing again. */
  poll(): boolean {
    const { gl, handle, query, unoccluded } = this;
    if (query === "none" || !gl.getQueryParameter(handle, gl.QUERY_RESULT_AVAILABLE)) return false;
    this.query = "none";
    this.unoccluded = Boolean(gl.getQueryParameter(handle, gl.QUERY_RESULT));
    return query === "outdated" || this.unoccluded !== unoccluded;
  }

  /** Gives the quad its text, and that text's size in device pixels. */
  typeset(entity: Entity, label: Label, pixelRatio: number): void {
    const text = labelText(entity);
    const key = JSON.stringify([text, label.color, label.background, label.scale, pixelRatio]);
    if (key === this.key) return;
    this.key = key;
    const canvas = drawLabel(text, label, pixelRatio);
    const { material, scale } = this.quad;
    material.map?.dispose();
    material.map = Object.assign(new CanvasTexture(canvas), {
      colorSpace: SRGBColorSpace,
      generateMipmaps: false,
      minFilter: NearestFilter,
      magFilter: NearestFilter,
    });
    scale.set(canvas.width, canvas.height, 1);
  }

  dispose(): void {
    this.gl.deleteQuery(this.handle);
    this.quad.material.map?.dispose();
    this.quad.material.dispose();
  }
}

class SharedParts {
  readonly cube = new BoxGeometry();
  readonly square = new PlaneGeometry();
  readonly invisible = new MeshBasicMaterial({ colorWrite: false, depthWrite: false });
}

export class Labels {
  visible = true;
  /**
   * It rises when the same entities would have other labels.
   * @internal
   */
  revision = 0;
  /**
   * The entities whose labels the last frame showed, nearest first.
   * @internal
   */
  readonly shown: SeenEntity[] = [];
  private readonly states = new Map<SeenEntity, LabelState>();
  private readonly shared = new SharedParts();
  /** For each shape, by the nodes that are hidden. */
  private readonly restBoxes = new WeakMap<Shape, Map<string, Box3>>();
  private readonly scene = new Scene();
  private readonly screen = new OrthographicCamera(0, 1, 1, 0, -1, 1);

  /** @internal */
  constructor(
    private readonly renderer: WebGLRenderer,
    private readonly entities: EntityRenderer,
  ) {}

  /**
   * Whether it has yet to learn which labels of the last frame are hidden.
   * @internal
   */
  get waiting(): boolean {
    return [...this.states.values()].some(({ query }) => query !== "none");
  }

  /**
   * Call it before each frame. WebGL answers a query only after the frame that made it.
   * @internal
   */
  poll(): void {
    for (const state of this.states.values()) if (state.poll()) this.revision++;
  }

  /**
   * Call it once the entities have been drawn with this camera, about `origin`.
   * @internal
   */
  draw(camera: Camera, origin: Vector3): void {
    const anchors = this.visible ? this.findAnchors(camera, origin) : [];
    this.keepOnly(new Set(anchors.map(({ seen }) => seen)));
    this.shown.length = 0;
    if (anchors.length === 0) return;
    this.renderOver(this.probesFor(anchors, camera, origin), camera);
    const { width, height } = this.renderer.domElement;
    Object.assign(this.screen, { right: width, top: height }).updateProjectionMatrix();
    this.renderOver(this.place(anchors), this.screen);
  }

  /**
   * Call it when the context has been lost, which takes the queries with it.
   * @internal
   */
  reset(): void {
    this.keepOnly(new Set());
  }

  /** @internal */
  dispose(): void {
    this.reset();
    const { cube, square, invisible } = this.shared;
    for (const part of [cube, square, invisible]) part.dispose();
  }

  private findAnchors(camera: Camera, origin: Vector3): Anchor[] {
    const { width, height } = this.renderer.domElement;
    const eye = camera.position.clone().add(origin);
    const anchors: Anchor[] = [];
    for (const seen of this.entities.drawn) {
      const { label, tint } = seen.description;
      if (!label || tint?.a === 0 || !labelText(seen.description)) continue;
      if (label.maxDistance > 0 && eye.distanceTo(seen.shown.position) > label.maxDistance)
        continue;
      const box = this.restBoxOf(seen);
      if (box.isEmpty()) continue;

      const inWorld = box.clone().applyMatrix4(seen.shown.toMatrix());
      const point = inWorld.getCenter(new Vector3()).setY(inWorld.max.y);
      point.add(toVector(label.offset)).sub(origin).applyMatrix4(camera.matrixWorldInverse);
      const depth = -point.z;
      const { x, y } = point.applyMatrix4(camera.projectionMatrix);
      if (depth <= 0 || Math.max(Math.abs(x), Math.abs(y)) > 1) continue;
      const pixel = new Vector2(((1 + x) * width) / 2, ((1 + y) * height) / 2);
      anchors.push({ seen, label, box, pixel, depth });
    }
    return anchors.sort((a, b) => a.depth - b.depth).slice(0, MOST_LABELS);
  }

  /** Around the parts that an entity shows, at rest. */
  private restBoxOf(seen: SeenEntity): Box3 {
    const shape = this.entities.shapeOf(seen);
    const boxes = this.restBoxes.get(shape) ?? new Map<string, Box3>();
    this.restBoxes.set(shape, boxes);
    const entity = seen.description;
    const key = JSON.stringify([entity.hiddenNodes, entity.shownNodes]);
    const box = boxes.get(key) ?? measureAtRest(shape, hiddenNodesOf(shape, entity));
    boxes.set(key, box);
    return box;
  }

  private keepOnly(kept: Set<SeenEntity>): void {
    for (const [seen, state] of this.states) {
      if (kept.has(seen)) continue;
      state.dispose();
      this.states.delete(seen);
    }
  }

  private stateOf(seen: SeenEntity): LabelState {
    const gl = this.renderer.getContext() as WebGL2RenderingContext;
    const state = this.states.get(seen) ?? new LabelState(gl, this.shared);
    this.states.set(seen, state);
    return state;
  }

  private probesFor(anchors: Anchor[], camera: Camera, origin: Vector3): Mesh[] {
    const pixelsAtOneMetre =
      (camera.projectionMatrix.elements[5] * this.renderer.domElement.height) / 2;
    return anchors.flatMap(({ seen, box, depth }) => {
      const state = this.stateOf(seen);
      state.query = state.query === "none" ? "open" : "outdated";
      if (state.query === "outdated") return [];
      const { position, quaternion, scale } = state.probe;
      box.getCenter(position).applyMatrix4(seen.shown.toMatrix()).sub(origin);
      quaternion.copy(seen.shown.rotation);
      box.getSize(scale).multiply(seen.shown.scale);
      scale.set(Math.abs(scale.x), Math.abs(scale.y), Math.abs(scale.z));
      scale.addScalar((2 * BOX_MARGIN * depth) / pixelsAtOneMetre);
      return [state.probe];
    });
  }

  /** Each label that is not hidden, and that the nearer ones leave room for. */
  private place(anchors: Anchor[]): Mesh[] {
    const { width, height, clientHeight } = this.renderer.domElement;
    const pixelRatio = height / Math.max(clientHeight, 1);
    const taken: Box2[] = [];
    return anchors.flatMap(({ seen, label, pixel }) => {
      const state = this.stateOf(seen);
      const foot = pixel.clone().setY(pixel.y + GAP * pixelRatio);
      if (!state.unoccluded || taken.some((box) => box.containsPoint(foot))) return [];
      state.typeset(seen.description, label, pixelRatio);
      const { position, scale } = state.quad;
      const corner = new Vector2(
        MathUtils.clamp(Math.round(foot.x - scale.x / 2), 0, width - scale.x),
        MathUtils.clamp(Math.round(foot.y), 0, height - scale.y),
      );
      const box = new Box2(corner, new Vector2(scale.x, scale.y).add(corner));
      if (taken.some((other) => other.intersectsBox(box))) return [];
      taken.push(box);
      this.shown.push(seen);
      position.set(corner.x + scale.x / 2, corner.y + scale.y / 2, 0);
      return [state.quad];
    });
  }

  /** Without clearing the frame or its depth. */
  private renderOver(meshes: Mesh[], camera: Camera): void {
    if (meshes.length === 0) return;
    const { renderer, scene } = this;
    const { autoClear } = renderer;
    renderer.autoClear = false;
    renderer.render(scene.add(...meshes), camera);
    renderer.autoClear = autoClear;
    scene.clear();
  }
}

function measureAtRest({ rig, parts }: Shape, hidden: boolean[]): Box3 {
  const shown = parts.filter(({ node }) => !hidden[node]);
  // A joint's box holds the skin round it, which shows even if the joint is hidden.
  const skinned = shown.some(({ jointSets }) => jointSets > 0);
  const holders = new Set(shown.map(({ node }) => node));
  const meshNodes = new Set(parts.map(({ node }) => node));
  const { matrices } = new Pose(rig).set(undefined, 0);
  const box = new Box3();
  for (const [node, matrix] of matrices.entries()) {
    const counts = holders.has(node) || (skinned && !meshNodes.has(node));
    if (counts) box.union(rig.partBox(node).applyMatrix4(matrix));
  }
  return box;
}
