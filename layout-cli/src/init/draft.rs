//! What `init` has found out about one kernel file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Draft {
    pub kernel: String,
    pub settings: Settings,
    /// Why it gets no table.
    pub obstacle: Option<String>,
}

/// What kernel files must have in common to share a table.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub hosts: Vec<String>,
    pub include_dirs: Vec<String>,
    /// As `HOST=KERNEL`, for each type that has another name, and the same members.
    pub pairs: Vec<String>,
    /// The string that holds the kernel.
    pub variable: Option<String>,
}

impl Draft {
    pub fn left_out(kernel: &str, obstacle: impl Into<String>) -> Self {
        Self { kernel: kernel.to_owned(), obstacle: Some(obstacle.into()), ..Self::default() }
    }
}

/// Returns whether any of `items` was new.
pub fn add_new(list: &mut Vec<String>, items: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
    let before = list.len();
    for item in items {
        if !list.iter().any(|known| known == item.as_ref()) {
            list.push(item.as_ref().to_owned());
        }
    }
    list.len() > before
}
