//! The rows, the sizes, and the goal of each cell. `wide.py` prints the same form.

use cl_layout::{Device, DeviceKind, Result};

const SIZES: [usize; 4] = [4 << 10, 1 << 20, 16 << 20, 256 << 20];

/// Our seconds, and the peer's.
pub type Times = [f64; 2];

/// The share of the peer's speed that a row should have on a GPU.
#[derive(Clone, Copy)]
pub enum Goal {
    BySize,
    /// Pinned memory with nothing to convert, where the link is the limit for both.
    Link,
    /// The peer is the link itself, and moves as many bytes without converting them.
    ShareOfLink,
    Launch,
}

pub struct Table {
    pub is_on_gpu: bool,
    pub word: String,
    max_bytes: usize,
}

impl Table {
    /// Prints the heading.
    pub fn start(device: &Device) -> Self {
        println!("| Misses are bold | Peer | 4 KiB | 1 MiB | 16 MiB | 256 MiB | Our µs |");
        println!("|---|---|---|---|---|---|---|");
        let max_mib = std::env::var("CL_LAYOUT_MAX_MIB").map_or(256, |mib| mib.parse().unwrap());
        Self {
            is_on_gpu: device.info().kind == DeviceKind::Gpu,
            word: std::env::var("CL_LAYOUT_ROWS").unwrap_or_default().to_lowercase(),
            max_bytes: max_mib << 20,
        }
    }

    /// Prints a row up and a row down. `race` takes the host's bytes.
    pub fn both_ways(
        &self,
        name: &str,
        peer: &str,
        goal: Goal,
        race: impl FnMut(usize) -> Result<[Times; 2]>,
    ) -> Result<()> {
        self.rows([&format!("{name}, up"), &format!("{name}, down")], peer, goal, race)
    }

    /// Prints rows that share their preparation.
    pub fn rows<const N: usize>(
        &self,
        names: [&str; N],
        peer: &str,
        goal: Goal,
        race: impl FnMut(usize) -> Result<[Times; N]>,
    ) -> Result<()> {
        let names = names.map(|name| format!("Rust, {name}"));
        if !names.iter().any(|name| name.to_lowercase().contains(&self.word)) {
            return Ok(());
        }

        let max_bytes = if matches!(goal, Goal::Launch) { SIZES[0] } else { self.max_bytes };
        let sizes = SIZES.into_iter().filter(|bytes| *bytes <= max_bytes);
        let columns = sizes.map(race).collect::<Result<Vec<_>>>()?;

        for (row, name) in names.iter().enumerate() {
            let mut cells = SIZES.map(|_| String::new());
            let mut micros = Vec::new();
            for (column, times) in columns.iter().enumerate() {
                let [ours, theirs] = times[row];
                let share = theirs / ours;
                let mark = if share < self.least_share(goal, column) { "**" } else { "" };
                cells[column] = format!("{mark}{share:.2}{mark}");
                micros.push(format!("{:.1}", ours * 1e6));
            }
            println!("| {name} | {peer} | {} | {} |", cells.join(" | "), micros.join(", "));
        }
        Ok(())
    }

    fn least_share(&self, goal: Goal, column: usize) -> f64 {
        match goal {
            _ if !self.is_on_gpu => 0.9,
            Goal::BySize => [0.9, 1.0, 2.0, 2.0][column],
            Goal::Link => [0.9, 0.95, 0.95, 0.95][column],
            Goal::ShareOfLink => [0.0, 0.0, 0.6, 0.6][column],
            Goal::Launch => 0.85,
        }
    }
}
