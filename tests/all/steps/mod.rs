mod formatting;
mod fusion;
mod geometry;
mod sampling;
mod values;
