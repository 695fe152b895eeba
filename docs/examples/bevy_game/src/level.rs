//! `coin_run --level FILE` adds the scene of a glTF file. A node's `extras` become its `GltfExtras` component.

use std::path::{PathBuf, absolute};

use bevy::asset::UnapprovedPathMode;
use bevy::gltf::GltfPlugin;
use bevy::image::{CompressedImageFormatSupport, CompressedImageFormats};
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy::scene::ScenePlugin;
use serde_json::Value;

/// On a door of a level that game-mcp exported.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Lock {
    key: String,
}

pub fn plugin(app: &mut App) {
    let Some(file) = std::env::args().skip_while(|argument| argument != "--level").nth(1) else {
        return;
    };
    let file: PathBuf = absolute(file).expect("--level needs a path");
    let assets = AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() };
    app.add_plugins((assets, ScenePlugin, ImagePlugin::default(), MeshPlugin, GltfPlugin::default()))
        // A renderer would provide these two.
        .init_asset::<StandardMaterial>()
        .insert_resource(CompressedImageFormatSupport(CompressedImageFormats::NONE))
        // Automatic registration leaves out generic types.
        .register_type::<MeshMaterial3d<StandardMaterial>>()
        .add_systems(Startup, move |mut commands: Commands, assets: Res<AssetServer>| {
            let scene = assets.load(GltfAssetLabel::Scene(0).from_asset(file.clone()));
            commands.spawn((Name::new("Level"), SceneRoot(scene)));
        })
        .add_systems(Update, lock_doors);
}

fn lock_doors(mut commands: Commands, added: Query<(Entity, &Name, &GltfExtras), Added<GltfExtras>>) {
    for (entity, name, extras) in &added {
        let extras: Value = serde_json::from_str(&extras.value).unwrap_or_default();
        let ours = &extras["gamemcp"];
        let key = ours["components"]["door"]["requires_key"].as_str();
        if let Some(key) = key.filter(|_| ours["version"] == 1) {
            info!("{name} needs {key}");
            commands.entity(entity).insert(Lock { key: key.into() });
        }
    }
}
