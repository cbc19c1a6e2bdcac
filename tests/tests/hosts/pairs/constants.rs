//! A pair's enum and macro, and drifts in them.

use fastrand::Rng;

const NAMES: [&str; 3] = ["Fast", "Exact", "Debug"];

#[derive(Clone)]
pub struct Constants {
    id: usize,
    /// Each constant's name and value.
    modes: Vec<(&'static str, usize)>,
    limit: usize,
    /// Which spellings the two sides use.
    style: usize,
}

impl Constants {
    pub fn random(rng: &mut Rng, id: usize) -> Self {
        let first = rng.usize(..3);
        let modes = NAMES.into_iter().zip(first..).collect();
        Self { id, modes, limit: rng.usize(2..900), style: rng.usize(..18) }
    }

    pub fn plant_drift(&mut self, rng: &mut Rng) -> &'static str {
        let index = rng.usize(..NAMES.len());
        match rng.usize(..4) {
            0 => self.modes[index..].iter_mut().for_each(|(_, value)| *value += 1),
            1 => {
                self.modes[index].0 = NAMES[(index + 1) % 3];
                self.modes[(index + 1) % 3].0 = NAMES[index];
            }
            _ => {
                self.limit += 1;
                return "macro";
            }
        }
        "enum"
    }

    /// How the kernel and the host write each constant.
    pub fn expressions(&self) -> Vec<(String, String)> {
        let id = self.id;
        let mode = |name| (self.kernel_name(name), format!("Mode{id}::{}", self.host_name(name)));
        NAMES.map(mode).into_iter().chain([(format!("LIMIT{id}"), format!("LIMIT{id}"))]).collect()
    }

    fn kernel_name(&self, name: &str) -> String {
        format!("MODE{}_{}", self.id, name.to_uppercase())
    }

    fn host_name(&self, name: &str) -> String {
        match self.style % 3 {
            0 => name.to_owned(),
            1 => format!("k{name}"),
            _ => self.kernel_name(name),
        }
    }

    pub fn in_kernel(&self) -> String {
        let Self { id, limit, .. } = self;
        let each = self.modes.iter().map(|(name, value)| (self.kernel_name(name), value));
        let modes = if (self.style / 3).is_multiple_of(2) {
            let list = String::from_iter(each.map(|(name, value)| format!("{name} = {value}, ")));
            format!("typedef enum {{ {list} }} Mode{id};\n")
        } else {
            each.map(|(name, value)| format!("#define {name} {value}\n")).collect()
        };
        format!("{modes}#define LIMIT{id} {limit}\n")
    }

    pub fn on_host(&self) -> String {
        let Self { id, limit, .. } = self;
        let constant =
            |(name, value): &(&str, usize)| format!("{} = {value}, ", self.host_name(name));
        let list = String::from_iter(self.modes.iter().map(constant));
        let class = if self.style % 3 == 2 { "" } else { "class" };
        let limit = match self.style / 6 {
            0 => format!("#define LIMIT{id} ({} + 1)", limit - 1),
            1 => format!("constexpr int LIMIT{id} = {limit};"),
            _ => format!("enum {{ LIMIT{id} = {limit} }};"),
        };
        format!("enum {class} Mode{id} {{ {list} }};\n{limit}\n")
    }
}
