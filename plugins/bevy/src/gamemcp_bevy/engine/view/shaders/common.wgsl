// Put before sky.wgsl and water.wgsl, so that water reflects the sky that is drawn.

#import bevy_pbr::forward_io::VertexOutput
#import bevy_pbr::mesh_view_bindings::view
#import bevy_core_pipeline::tonemapping::{tone_mapping, screen_space_dither}

// Filled by `_uniforms` in features/outdoors.py. Colours are linear.
struct Outdoors {
    zenith: vec3<f32>, stars: f32,
    horizon: vec3<f32>, clouds: f32,
    glow: vec3<f32>, seconds: f32,
    cloud: vec3<f32>, wave_height: f32,
    sunlight: vec3<f32>, wave_speed: f32,
    to_sun: vec3<f32>, foggy: f32,
    fog: vec3<f32>, unused: f32,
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
    let low = exp(-height * 5.5);
    // Mixing the roots keeps the band between a warm horizon and a cool zenith from going grey.
    var color = mix(sqrt(outdoors.zenith), sqrt(outdoors.horizon), low);
    color = mix(color * color, outdoors.glow, pow(near_sun, 5.0) * low * 0.9);
    color += outdoors.glow * (0.25 * pow(near_sun, 24.0) + 0.9 * pow(near_sun, 300.0));
    return mix(1.5 * color, outdoors.fog, outdoors.foggy * exp(-height * 14.0));
}

// As Bevy finishes its own materials.
fn developed(color: vec4<f32>, pixel: vec2<f32>) -> vec4<f32> {
    let mapped = tone_mapping(color, view.color_grading);
    let dithered = pow(max(mapped.rgb, vec3(0.0)), vec3(1.0 / 2.2)) + screen_space_dither(pixel);
    return vec4(pow(max(dithered, vec3(0.0)), vec3(2.2)), color.a);
}
