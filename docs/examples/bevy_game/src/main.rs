//! Coin Run: a game with no window, and with one bug. The player cannot pick up the coin on the raft.

mod level;

use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::remote::http::{DEFAULT_PORT, RemoteHttpPlugin};
use bevy::remote::{BrpError, BrpResult, RemotePlugin};
use serde_json::{Value, json};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const REACH: f32 = 0.5;

// The protocol sees only types that derive Reflect and say what they are.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Player;

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Health {
    current: u32,
    max: u32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Velocity(Vec3);

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Bag {
    items: Vec<String>,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Coin {
    value: u32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
enum Mood {
    Asleep,
    Chasing { target: Entity },
}

#[derive(Component, Reflect)]
#[component(immutable)]
#[reflect(Component)]
struct Team(u8);

#[derive(Resource, Reflect, Default)]
#[reflect(Resource)]
struct Score {
    points: u32,
}

#[derive(Event, Reflect)]
#[reflect(Event)]
struct Heal {
    amount: u32,
}

fn main() {
    // games_start names the port, so that several copies can run at once.
    let port = std::env::var("GAME_BRIDGE_PORT").ok().and_then(|port| port.parse().ok());
    App::new()
        .add_plugins(MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(FRAME)))
        .add_plugins((LogPlugin::default(), TransformPlugin, level::plugin))
        .add_plugins(RemotePlugin::default().with_method("coin_run/scatter", scatter))
        .add_plugins(RemoteHttpPlugin::default().with_port(port.unwrap_or(DEFAULT_PORT)))
        .init_resource::<Score>()
        .add_systems(Startup, set_up)
        .add_systems(Update, (walk, collect_coins, report_health).chain())
        .add_observer(heal)
        .run();
}

fn set_up(mut commands: Commands) {
    let player = commands
        .spawn((
            Name::new("Player"),
            Player,
            Team(1),
            Health { current: 80, max: 100 },
            Bag { items: vec!["map".into(), "rope".into()] },
            Velocity(Vec3::ZERO),
            Transform::from_xyz(0.0, 0.0, -5.0),
        ))
        .id();
    commands
        .spawn((
            Name::new("Crab"),
            Team(2),
            Health { current: 10, max: 10 },
            Mood::Chasing { target: player },
            Transform::from_xyz(-4.0, 0.0, 0.0),
        ))
        .observe(|_: On<Remove, Mood>| info!("the crab has gone"));
    commands.spawn((Name::new("Beach coin"), Coin { value: 1 }, Transform::from_xyz(3.0, 0.0, 0.0)));
    commands.spawn((Name::new("Raft"), Transform::from_xyz(10.0, 0.0, 0.0))).with_child((
        Name::new("Raft coin"),
        Coin { value: 5 },
        Transform::from_xyz(0.0, 1.0, 0.0),
    ));
}

fn walk(time: Res<Time>, mut walkers: Query<(&mut Transform, &Velocity)>) {
    for (mut transform, velocity) in &mut walkers {
        transform.translation += velocity.0 * time.delta_secs();
    }
}

fn collect_coins(
    mut commands: Commands,
    mut score: ResMut<Score>,
    players: Query<&Transform, With<Player>>,
    coins: Query<(Entity, &Coin, &Transform)>,
) {
    for player in &players {
        for (entity, coin, place) in &coins {
            if player.translation.distance(place.translation) < REACH {
                score.points += coin.value;
                commands.entity(entity).despawn();
                info!("picked up a coin worth {}", coin.value);
            }
        }
    }
}

fn report_health(changed: Query<(&Name, &Health), Changed<Health>>) {
    for (name, health) in &changed {
        assert!(health.max > 0, "{name} has no maximum health");
        if health.current == 0 {
            warn!("{name} is down");
        }
    }
}

fn heal(event: On<Heal>, mut players: Query<&mut Health, With<Player>>) {
    for mut health in &mut players {
        health.current = health.current.saturating_add(event.amount).min(health.max);
    }
}

/// A method of the game's own, which becomes the tool `brp_coin_run_scatter`.
fn scatter(In(params): In<Option<Value>>, world: &mut World) -> BrpResult {
    let count = params.and_then(|params| params["count"].as_u64());
    let count = count.ok_or_else(|| BrpError::internal("give a count"))?;
    let coins = (0..count).map(|place| (Coin { value: 1 }, Transform::from_xyz(place as f32, 0.0, 20.0)));
    world.spawn_batch(coins);
    Ok(json!({ "scattered": count }))
}
