//! Times our work beside a peer's, and prints one row for each pair.

use std::hint::black_box;
use std::time::{Duration, Instant};

use linquant::Sandbox;
use ndarray::ArrayD;

const LEAST_ROUNDS: u32 = 5;
const LEAST_TIME: Duration = Duration::from_millis(400);

/// Repeats within a round, so that each side is also timed with its own data in the cache.
const REPEATS: u32 = 2;

/// What every topic works with.
pub struct Bench {
    /// On one thread, with the default limits.
    pub sandbox: Sandbox,
    /// The user's array or a generated one, in C order.
    pub field: ArrayD<f32>,
    filters: Vec<String>,
}

/// One comparison.
pub struct Row<'a> {
    pub name: &'a str,
    /// The size of the decoded array, for MB/s.
    pub bytes: usize,
    pub peer: &'a str,
    /// The least ratio of our speed to the peer's that we aim for.
    pub goal: f64,
}

impl Bench {
    pub fn new(field: ArrayD<f32>, filters: Vec<String>) -> linquant::Result<Self> {
        let sandbox = Sandbox::new()?.with_threads(1);
        println!("| row | MB/s | peer | peer's MB/s | ratio | goal |");
        println!("|---|--:|---|--:|--:|--:|");
        Ok(Self { sandbox, field, filters })
    }

    /// Whether the name holds every word of the filter.
    pub fn wants(&self, name: &str) -> bool {
        self.filters.iter().all(|word| name.contains(word))
    }

    /// Prints each side's best time. They take turns, so both meet the same load on the machine.
    pub fn compare<A, B>(
        &self,
        row: Row,
        mut ours: impl FnMut() -> A,
        mut peer: impl FnMut() -> B,
    ) {
        if !self.wants(row.name) {
            return;
        }
        let (mut our_time, mut peer_time) = (f64::INFINITY, f64::INFINITY);
        let (start, mut rounds) = (Instant::now(), 0);
        while rounds < LEAST_ROUNDS || start.elapsed() < LEAST_TIME {
            our_time = our_time.min(best_time(&mut ours));
            peer_time = peer_time.min(best_time(&mut peer));
            rounds += 1;
        }
        let (speed, ratio) = (|time| row.bytes as f64 / 1e6 / time, peer_time / our_time);
        println!(
            "| {} | {:.0} | {} | {:.0} | {ratio:.2} | {}{} |",
            row.name,
            speed(our_time),
            row.peer,
            speed(peer_time),
            row.goal,
            if ratio < row.goal { " (missed)" } else { "" }
        );
    }
}

fn best_time<T>(work: &mut impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..REPEATS).map(time).fold(f64::INFINITY, f64::min)
}
