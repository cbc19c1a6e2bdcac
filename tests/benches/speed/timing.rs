//! Timing contestants against each other.

use std::time::Instant;

use cl_layout_tests::programs::Folder;

/// Seconds for one call of `work`.
pub fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// Each contestant's median seconds. They take turns, so that a change in the machine's load meets
/// all of them, and a first round warms up.
pub fn race<const N: usize>(rounds: usize, mut contestants: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..=rounds {
        for (contestant, times) in contestants.iter_mut().zip(&mut times) {
            let (time, ()) = seconds(contestant);
            times.extend((round > 0).then_some(time));
        }
    }
    times.map(median)
}

/// As [`race`] for two, with as many rounds as 50 ms have, and at least two. The lower
/// median leaves out a slow first round. Dropping a result does not count.
pub fn duel<A, B>(mut ours: impl FnMut() -> A, mut theirs: impl FnMut() -> B) -> [f64; 2] {
    let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    while times[0].len() < 2 || start.elapsed().as_millis() < 50 {
        times[0].push(seconds(&mut ours).0);
        times[1].push(seconds(&mut theirs).0);
    }
    times.map(median)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2]
}

/// Prints our rate in GB/s of `bytes`, and how many times as fast that is as each peer.
pub fn report(what: &str, bytes: usize, ours: f64, peers: &[(&str, f64)]) {
    let rate = |seconds: f64| bytes as f64 / seconds / 1e9;
    let ratios: Vec<String> = peers
        .iter()
        .map(|(name, time)| format!("{:.2}x {name} ({:.1})", time / ours, rate(*time)))
        .collect();
    println!("{what:<34} {:>7.2} GB/s  {}", rate(ours), ratios.join(", "));
}

/// The seconds that one of the Python peers reports.
pub fn python_peer(args: &[&str]) -> f64 {
    Folder::default()
        .python(include_str!("peers.py"), args)
        .trim()
        .parse()
        .expect("the peer prints its seconds")
}
