mod files;
mod graphs;
mod steps;
