// Shows the world. Its names and texts reach the page only through textContent.

const element = (id) => document.getElementById(id);
const world = JSON.parse(element("world").textContent);
const srgb = ([red, green, blue]) => new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
const HINT = "Drag to orbit, scroll to zoom, right-drag to pan. Click a thing for its name.";

function decoded(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index)).buffer;
}

async function loadModel() {
  const { scene: model, parser, animations } = await new GLTFLoader().parseAsync(decoded(element("model").textContent), "");
  model.traverse((object) => {
    if (!object.isMesh) return;
    object.frustumCulled = !object.isSkinnedMesh; // Its bounds are those of its first pose.
    object.receiveShadow = true;
    object.castShadow = object.geometry.userData.casts_shadow ?? true;
    const blending = { add: THREE.AdditiveBlending, multiply: THREE.MultiplyBlending }[object.material.userData.blending];
    if (blending) Object.assign(object.material, { blending, premultipliedAlpha: true });
  });
  return { model, animations, nodes: await Promise.all(world.names.map((_, index) => parser.getDependency("node", index))) };
}

// Gives a function that poses the models. Each clip has a mixer of its own, as each has its own time.
function makeClipPlayer(playing) {
  const mixers = playing.map(({ animation, speed, loop }) => {
    const [mixer, clip] = [new THREE.AnimationMixer(model), animations[animation]];
    mixer.clipAction(clip).play();
    return (seconds) => mixer.setTime(loop ? seconds * speed : Math.min(seconds * speed, clip.duration * 0.9999));
  });
  return (seconds) => mixers.forEach((play) => play(seconds));
}

function paintSurroundings({ width, half_floats }) {
  const pixels = new Uint16Array(decoded(half_floats));
  return Object.assign(new THREE.DataTexture(pixels, width, width / 2, THREE.RGBAFormat, THREE.HalfFloatType), {
    mapping: THREE.EquirectangularReflectionMapping,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearFilter,
    needsUpdate: true,
  });
}

function addLight(source) {
  const color = srgb(source.color);
  const direction = vector(source.direction).normalize();
  const holder = nodes[source.node] ?? scene;
  let light;
  if (source.light_type === "directional") {
    light = new THREE.DirectionalLight(color, source.intensity);
    suns.push({ light, holder, direction });
    scene.add(light, light.target);
  } else if (source.light_type === "point") {
    light = new THREE.PointLight(color, source.intensity, source.range);
    holder.add(light);
  } else {
    const outer = THREE.MathUtils.clamp(source.outer_angle, 0.001, 1.55);
    light = new THREE.SpotLight(color, source.intensity, source.range, outer, Math.max(1 - source.inner_angle / outer, 0));
    light.position.set(0, 0, 0);
    light.target.position.copy(direction);
    holder.add(light, light.target);
  }
  light.castShadow = source.shadows;
  light.shadow.normalBias = 0.03;
  if (light.isDirectionalLight) light.shadow.mapSize.setScalar(2048);
}

// A sun's shadows cover what the camera looks at, whatever the scale of the world.
function placeSun({ light, holder, direction }) {
  const reach = Math.max(1.2 * controls.getDistance(), 5);
  const shining = direction.clone().applyQuaternion(holder.getWorldQuaternion(new THREE.Quaternion()));
  light.target.position.copy(controls.target);
  light.position.copy(controls.target).addScaledVector(shining, -3 * reach);
  light.shadow.normalBias = reach / 500;
  Object.assign(light.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: 6 * reach });
  light.shadow.camera.updateProjectionMatrix();
}

function paintSky({ zenith, horizon, glow, sunlight }) {
  const [width, height] = [256, 128];
  const pixels = new Uint8Array(4 * width * height);
  const toSun = vector(sunlight).normalize().negate();
  for (let index = 0; index < width * height; index++) {
    const longitude = (((index % width) + 0.5) / width - 0.5) * 2 * Math.PI;
    const latitude = ((Math.floor(index / width) + 0.5) / height - 0.5) * Math.PI;
    const level = Math.cos(latitude);
    const way = vector([Math.cos(longitude) * level, Math.sin(latitude), Math.sin(longitude) * level]);
    const low = Math.exp(-7 * Math.max(way.y, 0));
    const near = Math.max(way.dot(toSun), 0);
    const color = vector(zenith).lerp(vector(horizon), low).lerp(vector(glow), Math.max(0.9 * low * near ** 5, near ** 60));
    pixels.set([...color.multiplyScalar(255), 255], 4 * index);
  }
  return Object.assign(new THREE.DataTexture(pixels, width, height), {
    mapping: THREE.EquirectangularReflectionMapping,
    colorSpace: THREE.SRGBColorSpace,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearFilter,
    needsUpdate: true,
  });
}

function addText(parent, tag, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function addLabel(label) {
  const tag = addText(document.body, "div", label.text);
  tag.className = "label";
  Object.assign(tag.style, { color: label.color, background: label.background_color, fontSize: `${label.font_size}px` });
  return { ...label, tag };
}

function placeLabel({ tag, node, top, offset_y, visible_distance }) {
  const point = nodes[node].getWorldPosition(new THREE.Vector3());
  point.y += top + offset_y;
  const distance = point.distanceTo(camera.position);
  const { x, y, z } = point.project(camera);
  tag.hidden = distance > visible_distance || Math.abs(z) > 1;
  Object.assign(tag.style, { left: `${50 + 50 * x}%`, top: `${50 - 50 * y}%` });
}

function nameAt(event) {
  const ray = new THREE.Raycaster();
  ray.setFromCamera({ x: (2 * event.clientX) / innerWidth - 1, y: 1 - (2 * event.clientY) / innerHeight }, camera);
  let object = ray.intersectObject(model)[0]?.object;
  while (object && !nodes.includes(object)) object = object.parent;
  return world.names[nodes.indexOf(object)];
}

function resize() {
  renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
}

function setPaused(value) {
  world.paused = value;
  element("pause").textContent = value ? "Play" : "Pause";
}

function draw(seconds) {
  controls.update();
  Object.assign(camera, { near: controls.getDistance() / 200, far: Math.max(10000, 20 * controls.getDistance()) });
  camera.updateProjectionMatrix();
  pose(seconds);
  playClips(seconds);
  for (const { node, billboard } of world.signs) if (billboard) nodes[node].lookAt(camera.position);
  suns.forEach(placeSun);
  renderer.render(scene, camera);
  labels.forEach(placeLabel);
}

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.shadowMap.enabled = true;
renderer.toneMapping = THREE.CustomToneMapping;
THREE.ShaderChunk.tonemapping_pars_fragment = `vec3 CustomToneMapping(vec3 light) {
  vec3 x = ${world.curve.gain.toFixed(3)} * pow(max(light, 0.0), vec3(${world.curve.power.toFixed(3)}));
  return x / (1.0 + x);
}`;
document.body.prepend(renderer.domElement);

const camera = new THREE.PerspectiveCamera(world.camera.fov_degrees);
camera.position.set(...world.camera.position);
const controls = new OrbitControls(camera, renderer.domElement);
controls.target.set(...world.camera.look_at);
controls.enableDamping = true;

const { model, animations, nodes } = await loadModel();
const scene = new THREE.Scene().add(model);
scene.environment = paintSurroundings(world.surroundings);
scene.background = world.dome ? paintSky(world.dome) : srgb(world.background);
if (world.fog) scene.fog = new THREE.Fog(srgb(world.fog.color), world.fog.start, world.fog.end);
const suns = [];
world.lights.forEach(addLight);
const pose = makePoser(world.moving, nodes);
const playClips = makeClipPlayer(world.playing);
const labels = world.labels.map(addLabel);
for (const { text } of world.signs) addText(element("signs").querySelector("ul"), "li", text);

element("signs").hidden = !world.signs.length;
element("pause").hidden = !world.moving.length && !world.playing.length;
element("pause").addEventListener("click", () => setPaused(!world.paused));
renderer.domElement.addEventListener("click", (event) => (element("status").textContent = nameAt(event) ?? HINT));
addEventListener("resize", resize);
setPaused(world.paused);
resize();

let [clock, lastFrame] = [0, undefined];
renderer.setAnimationLoop((now) => {
  if (!world.paused) clock += (now - (lastFrame ?? now)) / 1000;
  lastFrame = now;
  draw(clock);
});
element("status").textContent = HINT;

// For the browser's console, and for scripts added to the page.
window.viewer = { renderer, scene, camera, controls, draw, entity: (name) => nodes[world.names.indexOf(name)] };
