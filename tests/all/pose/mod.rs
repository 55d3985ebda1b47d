mod ambiguity;
mod files;
mod graphs;
mod steps;
mod tracks;
