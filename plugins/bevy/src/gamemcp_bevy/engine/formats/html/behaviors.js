// The seven behaviours. They must agree with geometry/behaviors.py, and a test compares the two.

const { degToRad } = THREE.MathUtils;
const vector = (values) => new THREE.Vector3(...values);
const turn = (axis, radians) => new THREE.Quaternion().setFromAxisAngle(vector(axis).normalize(), radians);

// Where another object is, in the space of this one's parent.
const seenBy = (object, other) => object.parent.worldToLocal(other.getWorldPosition(new THREE.Vector3()));

function face(object, { x, y, z }) {
  if (Math.hypot(x, y, z) < 1e-6) return;
  const pitch = turn([1, 0, 0], Math.atan2(y, Math.hypot(x, z)));
  object.quaternion.copy(turn([0, 1, 0], Math.atan2(-x, -z)).multiply(pitch));
}

function bounceHeight({ gravity, height, damping }, time) {
  let speed = Math.sqrt(2 * gravity * height);
  const ratio = Math.sqrt(damping);
  const flight = (2 * speed) / gravity;
  if (ratio > 1 - 1e-9) {
    time %= flight;
  } else if (time > flight) {
    const left = 1 - (time * (1 - ratio)) / flight;
    if (left <= 1e-9) return 0;
    const shrunk = ratio ** Math.floor(Math.log(left) / Math.log(ratio));
    time -= (flight * (1 - shrunk)) / (1 - ratio);
    speed *= shrunk;
  }
  return Math.max(speed * time - (gravity * time ** 2) / 2, 0);
}

// In the order in which they apply: those that set the position come before those that add to it.
const motions = {
  orbit(object, orbit, time, centre) {
    const pole = vector(orbit.axis).normalize();
    const start = vector(Math.abs(pole.x) < 0.99 ? [1, 0, 0] : [0, 1, 0]).projectOnPlane(pole).normalize();
    const quarter = pole.clone().cross(start).applyAxisAngle(start, degToRad(orbit.tilt));
    const angle = degToRad(orbit.phase + orbit.speed * time);
    object.position
      .copy(centre ? seenBy(object, centre) : vector(orbit.center_point ?? [0, 0, 0]))
      .addScaledVector(start, orbit.radius * Math.cos(angle))
      .addScaledVector(quarter, orbit.radius * Math.sin(angle));
  },

  path_follow(object, path, time) {
    const { waypoints, mode } = path;
    const wayBack = { loop: [waypoints[0]], ping_pong: waypoints.slice(0, -1).reverse(), once: [] }[mode];
    const points = [...waypoints, ...wayBack].map(vector);
    const legs = points
      .slice(1)
      .map((end, index) => new THREE.Line3(points[index], end))
      .filter((leg) => leg.distance() > 0);
    const length = legs.reduce((sum, leg) => sum + leg.distance(), 0);
    let left = mode === "once" ? Math.min(path.speed * time, length) : (path.speed * time) % length;
    while (legs.length > 1 && left > legs[0].distance()) left -= legs.shift().distance();
    legs[0].at(left / legs[0].distance(), object.position);
    if (path.orient_to_path) face(object, legs[0].delta(new THREE.Vector3()).normalize());
  },

  bounce(object, bounce, time) {
    object.position.y = bounce.surface_y + bounceHeight(bounce, time);
  },

  bob(object, bob, time) {
    const swing = bob.amplitude * Math.sin(2 * Math.PI * bob.frequency * time + degToRad(bob.phase));
    object.position.addScaledVector(vector(bob.axis).normalize(), swing);
  },

  pulse(object, pulse, time) {
    const share = (1 + Math.sin(2 * Math.PI * pulse.frequency * time)) / 2;
    object.scale.multiplyScalar(THREE.MathUtils.lerp(pulse.min_scale, pulse.max_scale, share));
  },

  spin(object, spin, time) {
    object.quaternion.premultiply(turn(spin.axis, degToRad(spin.speed * time)));
  },
};

// Gives a function that puts every moving node where it is after so many seconds.
function makePoser(moving, nodes) {
  const actors = moving.map(({ node, behaviors }) => {
    const { position, quaternion, scale } = nodes[node];
    return { object: nodes[node], behaviors, rest: [position.clone(), quaternion.clone(), scale.clone()] };
  });
  return (seconds) => {
    for (const { object, rest } of actors) {
      [object.position, object.quaternion, object.scale].forEach((value, index) => value.copy(rest[index]));
    }
    for (const { object, behaviors } of actors) {
      for (const [type, move] of Object.entries(motions)) {
        for (const behavior of behaviors) {
          if (behavior.type === type) move(object, behavior, seconds, nodes[behavior.follows]);
        }
      }
    }
    for (const { object, behaviors } of actors) {
      for (const { type, follows } of behaviors) {
        if (type === "look_at") face(object, seenBy(object, nodes[follows]).sub(object.position));
      }
    }
  };
}
