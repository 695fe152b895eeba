// Put before each of the other shaders, so that water reflects and land fades into the sky that is drawn.

#import bevy_pbr::forward_io::VertexOutput
#import bevy_pbr::mesh_view_bindings::{view, fog}
#import bevy_pbr::pbr_functions::apply_fog

// Filled by `_uniforms` in features/outdoors.py. Colours are linear.
struct Outdoors {
    zenith: vec3<f32>, stars: f32,
    horizon: vec3<f32>, clouds: f32,
    glow: vec3<f32>, seconds: f32,
    cloud: vec3<f32>, wave_height: f32,
    sunlight: vec3<f32>, wave_speed: f32,
    to_sun: vec3<f32>, foggy: f32,
    mist: vec3<f32>, mottling: f32,
    cliff: vec3<f32>, rocky: f32,
    centre: vec2<f32>, half_width: f32, unused: f32,
    swells: array<vec4<f32>, 3>,
}

@group(3) @binding(100) var<uniform> outdoors: Outdoors;

fn chance(cell: vec2<f32>) -> f32 {
    let whole = bitcast<vec2<u32>>(vec2<i32>(cell));
    var bits = (whole.x * 0x9E3779B1u) ^ (whole.y * 0x85EBCA77u);
    bits = (bits ^ (bits >> 15u)) * 0x2C1B3C6Du;
    return f32((bits ^ (bits >> 13u)) & 0xFFFFu) / 65535.0;
}

// Smooth noise from 0 to 1, and its slope along each axis.
fn bumps(point: vec2<f32>) -> vec3<f32> {
    let cell = floor(point);
    let within = point - cell;
    let eased = within * within * (3.0 - 2.0 * within);
    let near = vec2(chance(cell), chance(cell + vec2(1.0, 0.0)));
    let far = vec2(chance(cell + vec2(0.0, 1.0)), chance(cell + vec2(1.0, 1.0)));
    let sides = mix(near, far, eased.y);
    let slope = vec2(sides.y - sides.x, mix(far.x - near.x, far.y - near.y, eased.x));
    return vec3(mix(sides.x, sides.y, eased.x), slope * 6.0 * within * (1.0 - within));
}

fn turned(point: vec2<f32>) -> vec2<f32> {
    return mat2x2(0.8, 0.6, -0.6, 0.8) * point;
}

fn sunward(direction: vec3<f32>) -> f32 {
    return max(dot(direction, outdoors.to_sun), 0.0);
}

// Without clouds, stars or the sun's disc.
fn clear_sky(direction: vec3<f32>) -> vec3<f32> {
    let height = max(direction.y, 0.0);
    let near_sun = sunward(direction);
    let low = exp(-height * 7.0);
    // Mixing the roots keeps the band between a warm horizon and a cool zenith from going grey.
    var color = mix(sqrt(outdoors.zenith), sqrt(outdoors.horizon), low);
    color = mix(color * color, outdoors.glow, pow(near_sun, 5.0) * low * 0.9);
    color += outdoors.glow * (0.25 * pow(near_sun, 24.0) + 0.9 * pow(near_sun, 300.0));
    return mix(1.1 * color, outdoors.mist, outdoors.foggy * exp(-height * 14.0));
}

// Fog, and beyond the terrain a haze that ends in the very colour of the sky.
fn in_the_distance(lit: vec4<f32>, place: vec3<f32>) -> vec4<f32> {
    var color = lit;
    let beyond = distance(place.xz, outdoors.centre) / outdoors.half_width - 1.2;
    if outdoors.half_width > 0.0 && beyond > 0.0 {
        let haze = max(1.0 - exp(-beyond / 24.0), smoothstep(18.0, 38.0, beyond));
        let towards = normalize(place - view.world_position);
        let sky = clear_sky(normalize(vec3(towards.x, max(towards.y, 0.0) + 0.3 * (1.0 - haze), towards.z)));
        color = mix(color, vec4(sky, 1.0), haze);
    }
#ifdef DISTANCE_FOG
    color = apply_fog(fog, color, place, view.world_position);
#endif
    return color;
}
