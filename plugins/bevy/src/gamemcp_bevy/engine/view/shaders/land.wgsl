// Terrain. Its detail is worked out from the place in the world, so nothing is stretched on a cliff.

#import bevy_pbr::pbr_fragment::pbr_input_from_standard_material
#import bevy_pbr::pbr_functions::apply_pbr_lighting

// From 1 to 0 as a pattern of that size gets smaller than a few pixels, where it would sparkle.
fn visible(metres: f32, metres_per_pixel: f32) -> f32 {
    return 1.0 - smoothstep(0.15, 0.7, metres_per_pixel / metres);
}

// Bedded, broken rock on an upright plane: its shade, and how it leans across and up.
fn rock(point: vec2<f32>, metres_per_pixel: f32) -> vec3<f32> {
    let crags = bumps(point * vec2(0.21, 0.13));
    let rough = bumps(turned(point) * 1.3);
    let along = point.x * 0.3 + 1.6 * crags.x + 0.3 * rough.x;
    // Each upright slab has slipped, so that its beds do not line up with the next one's.
    let slab = chance(vec2(floor(along), 7.0));
    let height = point.y * (0.22 + 0.25 * slab) + 0.08 * point.x + 5.0 * slab + 0.8 * crags.x + 0.22 * rough.x;
    let block = floor(vec2(along, height));
    let within = vec2(along, height) - block;
    let luck = chance(block);
    let crack = max(luck * luck * (1.0 - smoothstep(0.0, 0.14, within.y)), slab * (1.0 - smoothstep(0.0, 0.09, within.x)));
    let near = visible(0.8, metres_per_pixel);
    let shade = (0.55 + 0.35 * crags.x + 0.22 * luck + 0.2 * near * (rough.x - 0.5)) * (1.0 - 0.55 * near * crack);
    let lean = vec2(1.1 * (slab - 0.5), 0.9 * (luck - 0.5)) + 0.5 * (within - 0.5) + 0.13 * near * rough.yz;
    return mix(vec3(0.82, 0.0, 0.0), vec3(shade, lean), visible(3.5, metres_per_pixel));
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    var surface = pbr_input_from_standard_material(in, is_front);
    let place = in.world_position.xyz;
    let metres_per_pixel = sqrt(length(dpdx(place)) * length(dpdy(place)));
    let up = normalize(in.world_normal);

    let patches = bumps(place.xz * 0.45) - vec3(0.5, 0.0, 0.0);
    let tufts = bumps(turned(place.xz) * 3.1) - vec3(0.5, 0.0, 0.0);
    let grain = bumps(turned(turned(place.xz)) * 19.0) - vec3(0.5, 0.0, 0.0);
    let shown = vec3(visible(2.2, metres_per_pixel), visible(0.33, metres_per_pixel), visible(0.06, metres_per_pixel));
    let mottle = outdoors.mottling * (0.3 * shown.x * patches + 0.36 * shown.y * tufts + 0.55 * shown.z * grain);
    var color = surface.material.base_color.rgb * (1.0 - 0.15 * outdoors.mottling + mottle.x * vec3(0.85, 0.62, 0.4));
    var normal = surface.N - 0.13 * vec3(mottle.y, 0.0, mottle.z);

    let rocky = outdoors.rocky * smoothstep(0.76, 0.73, up.y + 0.14 * shown.x * patches.x + 0.07 * shown.y * tufts.x);
    if rocky > 0.0 {
        let faces_x = abs(up.x) + 0.3 * patches.x > abs(up.z);
        let face = rock(select(place.xy, place.zy, faces_x), metres_per_pixel);
        color = mix(color, outdoors.cliff * face.x, rocky);
        normal = mix(normal, surface.N + select(vec3(face.y, face.z, 0.0), vec3(0.0, face.z, face.y), faces_x), rocky);
    }
    surface.material.base_color = vec4(color, surface.material.base_color.a);
    surface.N = normalize(normal);
    return in_the_distance(apply_pbr_lighting(surface), place);
}
