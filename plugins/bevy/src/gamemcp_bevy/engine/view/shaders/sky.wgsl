fn cloud_density(point: vec2<f32>) -> f32 {
    var density = 0.0;
    var weight = 0.52;
    var at = point;
    for (var octave = 0; octave < 5; octave++) {
        density += weight * bumps(at).x;
        at = 2.1 * turned(at) + 7.0;
        weight *= 0.5;
    }
    return density;
}

fn starlight(direction: vec3<f32>) -> f32 {
    let point = 110.0 * direction.xz / (1.0 + abs(direction.y));
    let cell = floor(point);
    let star = 0.25 + 0.5 * vec2(chance(cell + 311.0), chance(cell + 719.0));
    return 2.5 * pow(chance(cell), 40.0) * (1.0 - smoothstep(0.03, 0.16, distance(point - cell, star)));
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let direction = normalize(in.world_position.xyz - view.world_position);
    if direction.y < -0.002 {
        return vec4(clear_sky(direction), 1.0);
    }
    let near_sun = sunward(direction);
    let risen = smoothstep(0.0, 0.1, direction.y);
    var color = clear_sky(direction) + outdoors.stars * risen * starlight(direction);
    let disc = smoothstep(0.99978, 0.99988, near_sun) * smoothstep(-0.002, 0.002, direction.y);
    color += 25.0 * outdoors.sunlight * disc * step(outdoors.clouds, 0.9);

    let overhead = direction.xz / (abs(direction.y) + 0.12) * vec2(1.5, 0.9) + vec2(0.01 * outdoors.seconds, 3.0);
    let excess = cloud_density(overhead) - (0.72 - 0.5 * outdoors.clouds);
    // Thin edges catch the light, most of all near the sun.
    let lining = (0.25 + 0.75 * pow(near_sun, 4.0)) * (1.0 - smoothstep(0.02, 0.24, excess));
    let body = mix(outdoors.cloud, outdoors.horizon, 0.6 * exp(-4.0 * abs(direction.y))) * (1.35 - 1.4 * max(excess, 0.0));
    color = mix(color, mix(body, 1.5 * outdoors.glow, lining), 0.9 * risen * smoothstep(0.0, 0.13, excess));
    return vec4(color, 1.0);
}
