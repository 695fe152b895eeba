// The mesh's u is the share of the swell that its grid can show there, and v is the depth in metres.

#import bevy_pbr::forward_io::Vertex
#import bevy_pbr::mesh_functions::get_world_from_local
#import bevy_pbr::view_transformations::position_world_to_clip
#import bevy_pbr::pbr_fragment::pbr_input_from_standard_material
#import bevy_pbr::pbr_functions::apply_pbr_lighting
#import bevy_pbr::mesh_view_bindings::lights
#import bevy_pbr::mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT
#import bevy_pbr::shadows::fetch_directional_shadow

// The height and slope of geometry/waves.py.
fn swell(point: vec2<f32>, seconds: f32) -> vec3<f32> {
    var total = vec3(0.0);
    for (var index = 0; index < 3; index++) {
        let wave = outdoors.swells[index];
        let phase = dot(wave.xy, point) - wave.z * outdoors.wave_speed * seconds;
        total += wave.w * vec3(sin(phase), wave.xy * cos(phase));
    }
    return total * outdoors.wave_height / 2.0;
}

// Each layer fades out before it gets smaller than a pixel, which would sparkle.
fn ripple_slope(point: vec2<f32>, metres_per_pixel: f32) -> vec2<f32> {
    var slope = vec2(0.0);
    var size = 9.0;
    var across = vec2(1.0, 0.0);
    for (var octave = 0; octave < 5; octave++) {
        let frame = mat2x2(across, vec2(-across.y, across.x));
        let drift = 0.35 * outdoors.seconds * outdoors.wave_speed / sqrt(size);
        let shown = 1.0 - smoothstep(0.25, 1.0, metres_per_pixel / size);
        slope += shown * (bumps(frame * point / size + drift).yz * frame);
        across = turned(across);
        size *= 0.42;
    }
    return slope * 0.085 * sqrt(min(outdoors.wave_height, 1.5));
}

// Only of suns that cast shadows: the light that fills the shade has no place in the sky.
fn glitter(mirrored: vec3<f32>, position: vec4<f32>) -> vec3<f32> {
    var total = vec3(0.0);
    let view_z = (view.view_from_world * position).z;
    for (var index = 0u; index < lights.n_directional_lights; index++) {
        let sun = &lights.directional_lights[index];
        if ((*sun).flags & DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u {
            let aligned = max(dot(mirrored, (*sun).direction_to_light), 0.0);
            let unshaded = fetch_directional_shadow(index, position, vec3(0.0, 1.0, 0.0), view_z);
            total += (*sun).color.rgb * unshaded * (2.5 * pow(aligned, 900.0) + 0.25 * pow(aligned, 70.0));
        }
    }
    return total * view.exposure;
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    let lift = in.uv.x * (swell(in.position.xz, outdoors.seconds).x - swell(in.position.xz, 0.0).x);
    let world_from_local = get_world_from_local(in.instance_index);
    var out: VertexOutput;
    out.world_position = world_from_local * vec4(in.position + vec3(0.0, lift, 0.0), 1.0);
    out.position = position_world_to_clip(out.world_position.xyz);
    out.world_normal = normalize(world_from_local[1].xyz);
    out.uv = vec2(in.uv.x, in.uv.y + lift + in.position.y);
    out.color = in.color;
    out.instance_index = in.instance_index;
    return out;
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    var surface = pbr_input_from_standard_material(in, is_front);
    let point = in.world_position.xz;
    let metres_per_pixel = sqrt(length(dpdx(point)) * length(dpdy(point)));
    let long_waves = swell(point, outdoors.seconds).yz * 0.5 * (1.0 - smoothstep(0.1, 1.0, metres_per_pixel));
    let slope = long_waves + ripple_slope(point, metres_per_pixel);
    surface.N = normalize(surface.N - vec3(slope.x, 0.0, slope.y));

    let lace = bumps(point * 1.3 + 0.3 * outdoors.seconds * outdoors.wave_speed).x;
    let foam = (1.0 - smoothstep(0.02, 0.1 + 0.22 * lace, in.uv.y)) * min(3.0 * outdoors.wave_height, 0.8);
    surface.material.base_color = mix(surface.material.base_color, vec4(1.0), foam);
    surface.material.reflectance = vec3(0.0);
    let lit = apply_pbr_lighting(surface);

    let mirrored = reflect(-surface.V, surface.N);
    let grazing = 1.0 - clamp(dot(surface.N, surface.V), 0.0, 1.0);
    let shine = (0.03 + 0.85 * pow(grazing, 4.5)) * (1.0 - foam);
    // Ripples that face the viewer take up most of the view, and they mirror a higher part of the sky.
    let sky = clear_sky(normalize(vec3(mirrored.x, abs(mirrored.y) + 0.06, mirrored.z)))
        + glitter(mirrored, in.world_position);
    let alpha = mix(lit.a, 1.0, shine);
    let color = vec4((lit.rgb * lit.a * (1.0 - shine) + sky * shine) / max(alpha, 0.001), alpha);
    return in_the_distance(color, in.world_position.xyz);
}
