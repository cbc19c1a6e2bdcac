//! A cache of bounded size, for keys that a program can make without end.

use std::collections::HashMap;
use std::hash::Hash;

/// So many of the entries that were used last are always kept.
const KEPT: usize = 1024;
/// Forgetting takes a pass over all entries, so it waits until there are this many more.
const SLACK: usize = 256;

/// It keeps the entries that were used last.
pub struct Cache<K, V> {
    /// Each value, and the time of its last use.
    entries: HashMap<K, (V, u64)>,
    /// Counts uses.
    clock: u64,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { entries: HashMap::new(), clock: 0 }
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// The entry counts as used.
    pub fn get(&mut self, key: &K) -> Option<&V> {
        let (value, last_use) = self.entries.get_mut(key)?;
        self.clock += 1;
        *last_use = self.clock;
        Some(value)
    }

    /// Only older entries make room, so a batch of any size stays whole until the next.
    pub fn extend(&mut self, batch: impl IntoIterator<Item = (K, V)>) {
        if self.entries.len() >= KEPT + SLACK {
            let mut uses = Vec::from_iter(self.entries.values().map(|(_, last_use)| *last_use));
            let oldest_kept = *uses.select_nth_unstable(self.entries.len() - KEPT).1;
            self.entries.retain(|_, (_, last_use)| *last_use >= oldest_kept);
        }
        for (key, value) in batch {
            self.clock += 1;
            self.entries.insert(key, (value, self.clock));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_small_and_keeps_what_is_in_use() {
        let mut cache = Cache::default();
        for key in 0..10 * KEPT {
            cache.extend([(key, key)]);
            assert_eq!(cache.get(&0), Some(&0));
            assert!(cache.entries.len() <= KEPT + SLACK);
        }
        assert!((9 * KEPT + 1..10 * KEPT).all(|key| cache.get(&key) == Some(&key)));
    }

    #[test]
    fn a_large_batch_stays_whole() {
        let mut cache = Cache::default();
        cache.extend((0..3 * KEPT).map(|key| (key, ())));
        assert!((0..3 * KEPT).all(|key| cache.get(&key).is_some()));
    }
}
