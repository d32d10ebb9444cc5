import { NeutralToneMapping, type PerspectiveCamera, WebGLRenderer } from "three";

let software: boolean | undefined;

/** It takes a canvas of its own, because anti-aliasing is settled when a context is made. */
export function drawsInSoftware(): boolean {
  if (software !== undefined) return software;
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) throw new Error("this browser has no WebGL 2, which Orrery draws with");
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const name = String(gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return (software = /swiftshader|llvmpipe|software/i.test(name));
}

export function makeRenderer(canvas: HTMLCanvasElement, alpha = false): WebGLRenderer {
  const renderer = new WebGLRenderer({ canvas, alpha, antialias: !drawsInSoftware() });
  renderer.toneMapping = NeutralToneMapping;
  return renderer;
}

/** Gives the picture the size that the page gives its canvas. */
export function fitCanvas(renderer: WebGLRenderer, camera: PerspectiveCamera): void {
  const canvas = renderer.domElement;
  const ratio = drawsInSoftware() ? 1 : Math.min(devicePixelRatio, 2);
  const width = Math.max(1, Math.round(canvas.clientWidth * ratio));
  const height = Math.max(1, Math.round(canvas.clientHeight * ratio));
  if (width !== canvas.width || height !== canvas.height) renderer.setSize(width, height, false);
  camera.aspect = width / height;
}

/** A page may have only a few WebGL contexts, so this one is given back at once. */
export function disposeRenderer(renderer: WebGLRenderer): void {
  renderer.setAnimationLoop(null);
  renderer.dispose();
  renderer.forceContextLoss();
}
