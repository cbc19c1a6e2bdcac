//! Tests that need no device.

mod copies;
mod derive;
mod descriptions;
mod fuzz;
mod layers;
mod model;
mod packing;
mod registry;
