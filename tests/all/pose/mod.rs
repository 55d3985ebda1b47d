mod ambiguity;
mod files;
mod graphs;
mod labels;
mod steps;
mod tracks;
