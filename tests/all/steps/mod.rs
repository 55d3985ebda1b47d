mod custom;
mod formatting;
mod fusion;
mod geometry;
mod photometric;
mod sampling;
mod values;
