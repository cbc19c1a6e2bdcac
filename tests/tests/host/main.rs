//! Tests that need no device.

mod copies;
mod derive;
mod descriptions;
mod fuzz;
mod layers;
mod packing;
mod registry;
