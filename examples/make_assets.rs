//! Draws everything in `assets/`.

mod toy;

use std::path::Path;

use rand::SeedableRng;
use toy::figure::{Action, Figure};
use toy::files::{write_pictures, write_skeleton};
use toy::scene::Scene;

fn main() -> std::io::Result<()> {
    let assets = Path::new("assets");
    let generator = &mut clipwick::Generator::seed_from_u64(7);
    let mut list = String::new();
    for (class, action) in [Action::Wave, Action::Walk, Action::Jump]
        .into_iter()
        .enumerate()
    {
        let figure = Figure::new(action, generator);
        let scene = Scene::new(128, 170, generator);
        let name = action.name();
        write_pictures(
            &assets.join(format!("{name}.mp4")),
            &scene,
            figure.poses(72),
        )?;
        list += &format!("{name}.mp4 {class}\n");
        if action == Action::Wave {
            write_pictures(&assets.join("wave.jpg"), &scene, figure.poses(72).take(1))?;
            write_skeleton(
                &assets.join("wave.skeleton"),
                &figure.poses(48).collect::<Vec<_>>(),
            )?;
        }
    }
    std::fs::write(assets.join("list.txt"), list)
}
