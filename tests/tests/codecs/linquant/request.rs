//! A config with any mix of settings, and the promises that it makes of each number.

use std::collections::BTreeMap;

use linquant_codec::dtype::{Dtype, Number};
use serde_json::{Value, json};

use super::inputs::{Case, Dice};
use super::numbers::Numbers;
use super::{Sample, details, sentinels, with};
use crate::builds::assert_same;

#[derive(Clone)]
pub struct Request {
    pub config: Value,
    pub fills: Vec<Vec<u64>>,
    /// The ranks of the ends of the valid range.
    limits: [Option<i128>; 2],
}

/// A number that is not missing, at its element's position, and what it decoded as.
#[derive(Clone, Copy)]
pub struct Pair {
    pub at: usize,
    pub given: u64,
    pub found: u64,
}

/// From 1e-17 to just under 1.
pub fn any_share(dice: &mut Dice) -> f64 {
    match dice.below(8) {
        0 => dice.pick(&[1e-17, 0.01, 0.5, 0.999, 1f64.next_down()]),
        1 => {
            let power = 0.5f64.powi(1 + dice.below(56) as i32);
            dice.pick(&[power, power.next_down(), power.next_up()])
        }
        2 | 3 => 0.1f64.powf(17.0 * dice.unit()),
        4 => dice.unit(),
        _ => 0.1f64.powf(4.0 * dice.unit()),
    }
}

impl Request {
    pub fn new(config: Value) -> Self {
        Self { config, fills: Vec::new(), limits: [None; 2] }
    }

    /// The case's packing and fills; no mode.
    pub fn of(case: &Case) -> Self {
        Self { fills: case.fills.clone(), ..Self::new(case.config.clone()) }
    }

    /// `pointwise_error`, with `abs_error` or without.
    pub fn pointwise(case: &mut Case) -> Self {
        let bound = (case.dice.below(3) == 0).then(|| case.bound());
        Self::of(case).with("pointwise_error", any_share(&mut case.dice)).with("abs_error", bound)
    }

    /// `abs_error`, `pointwise_error` or both.
    pub fn any_grid(case: &mut Case) -> Self {
        match case.dice.below(2) {
            0 => Self::of(case).with("abs_error", case.bound()),
            _ => Self::pointwise(case),
        }
    }

    /// Any mode, with or without each kind of limit.
    pub fn any(case: &mut Case) -> Self {
        let width = case.sample.dtype.component_bits().into();
        let request = match case.dice.below(6) {
            0 => Self::of(case).with("bits", 1 + case.dice.below(width)),
            1 => Self::of(case).with("rel_error", 0.5f64.powi(case.dice.below(20) as i32)),
            _ => Self::any_grid(case),
        };
        let request = request.with("keep_extremes", case.dice.below(2) == 0);
        if case.dice.below(2) == 0 { request.with_any_limits(case) } else { request }
    }

    pub fn with(self, key: &str, value: impl Into<Value>) -> Self {
        Self { config: with(&self.config, key, value), ..self }
    }

    /// Takes the bits of finite numbers, in either order if both are given.
    pub fn with_limits(self, numbers: Numbers, mut limits: [Option<u64>; 2]) -> Self {
        if let [Some(_), Some(_)] = limits {
            limits.sort_by_key(|limit| limit.map(|bits| numbers.rank(bits)));
        }
        let spelled = json!(limits.map(|limit| limit.map(|bits| numbers.spell(bits))));
        let applies = numbers.0.number() != Number::Truth;
        let limits = limits.map(|limit| limit.and_then(|it| numbers.rank(it)).filter(|_| applies));
        Self { limits, ..self.with("valid_range", spelled) }
    }

    /// Limits at the case's numbers, beside them, at its fills, at zero or nowhere.
    pub fn with_any_limits(self, case: &mut Case) -> Self {
        let (numbers, fills, dice) =
            (Numbers(case.sample.dtype), case.fills.concat(), &mut case.dice);
        let limits = [0; 2].map(|_| {
            let among = dice.pick(&case.sample.numbers);
            let bits = match dice.below(10) {
                0 | 1 => return None,
                2 => 0,
                3 => among.wrapping_add(dice.pick(&[1, u64::MAX])) & numbers.mask(),
                4 | 5 if !fills.is_empty() => dice.pick(&fills),
                _ => among,
            };
            numbers.rank(bits).map(|_| bits)
        });
        self.with_limits(numbers, limits)
    }

    /// Up to a few dozen tiles, of which some overhang. A bitmask takes no tile shape.
    pub fn with_any_tiles(self, case: &mut Case) -> Self {
        let Sample { dtype, shape, numbers } = &case.sample;
        let least_parts = if numbers.len() > 1 << 16 { 3 } else { 1 };
        let side =
            |&length: &u64| length.div_ceil(least_parts + case.dice.below(3)) + case.dice.below(2);
        let sides: Vec<u64> = shape.iter().map(side).collect();
        self.with("tile_shape", (*dtype != Dtype::Bitmask).then_some(sides))
    }

    fn is_valid(&self, rank: Option<i128>) -> bool {
        let [low, high] = self.limits;
        rank.is_some_and(|it| (low.unwrap_or(it)..=high.unwrap_or(it)).contains(&it))
    }

    pub fn is_grid(&self) -> bool {
        self.config["bits"].is_null() && self.config["rel_error"].is_null()
    }

    fn has_transform(&self) -> bool {
        !self.config["transform"].is_null()
    }

    /// Checks what is promised of each number alone, and returns those that are not missing.
    pub fn check_numbers(&self, given: &Sample, found: &Sample) -> Vec<Pair> {
        let (numbers, config) = (Numbers(given.dtype), &self.config);
        if given.dtype.number() == Number::Truth {
            assert_same(&found.bytes(), &given.bytes(), "truth values");
        }
        let [share, bound] =
            ["pointwise_error", "abs_error"].map(|key| config[key].as_f64().unwrap_or(0.0));
        let (mut pairs, is_grid) = (Vec::new(), self.is_grid());
        for (at, (given, found)) in given.elements().zip(found.elements()).enumerate() {
            let context = || format!("{} {given:x?} became {found:x?}, {config}", numbers.0);
            if numbers.is_among(given, &self.fills) {
                assert!(found == given, "a fill: {}", context());
                continue;
            }
            assert!(!numbers.is_among(found, &self.fills), "a collision: {}", context());
            for (&given, &found) in given.iter().zip(found) {
                let [before, after] = [given, found].map(|bits| numbers.rank(bits));
                if !self.is_valid(before) {
                    assert!(found == given, "missing: {}", context());
                    continue;
                }
                assert!(self.is_valid(after), "beyond the limits: {}", context());
                assert!(
                    after == before || !self.limits.contains(&before),
                    "a limit: {}",
                    context()
                );
                if self.has_transform() {
                    assert!(before != Some(0) || after == before, "a zero: {}", context());
                    let is_near = !is_grid || numbers.is_within(given, found, 0.0, bound);
                    assert!(is_near, "far: {}", context());
                } else if is_grid {
                    let [before, after] = [before, after].map(|rank| rank.unwrap().signum());
                    assert!(after == before || after == 0, "the sign: {}", context());
                    let is_spared = || numbers.is_within(given, 0, 0.0, bound);
                    assert!(after != 0 || is_spared(), "lost to zero: {}", context());
                    assert!(numbers.is_within(given, found, share, bound), "far: {}", context());
                }
                pairs.push(Pair { at, given, found });
            }
        }
        pairs
    }

    /// Checks every promise that one stream can break, and returns what it decodes to.
    pub fn check(&self, sample: &Sample) -> Sample {
        self.check_stream(sample, &sample.encode(&self.config))
    }

    pub fn check_stream(&self, sample: &Sample, stream: &[u8]) -> Sample {
        let (numbers, config) = (Numbers(sample.dtype), &self.config);
        let (decoded, mut details) = (Sample::decoded(stream), details(stream));
        let pairs = self.check_numbers(sample, &decoded);
        if let Some(bound) = details["error_bound"].as_f64() {
            let is_within = |it: &Pair| numbers.is_within(it.given, it.found, 0.0, bound);
            assert!(pairs.iter().all(is_within), "{} is not within {bound}, {config}", numbers.0);
        }
        if sample.dtype == Dtype::Bitmask {
            return decoded;
        }
        let sides: Vec<u64> = serde_json::from_value(details["tile_shape"].take()).unwrap();
        let (mut tiles, mut seamless) = (BTreeMap::<u64, Vec<Pair>>::new(), Vec::new());
        for pair in pairs {
            tiles.entry(sample.tile_of(pair.at, &sides)).or_default().push(pair);
        }
        for mut tile in tiles.into_values() {
            self.check_order(numbers, &tile);
            let has_sentinels = self.take_sentinels(numbers, &mut tile);
            if config["keep_extremes"] == true {
                self.check_extremes(numbers, &tile);
            } else if !has_sentinels {
                seamless.extend(tile);
            }
        }
        self.check_order(numbers, &seamless);
        decoded
    }

    /// Checks the sentinels that a tile keeps, removes them, and returns whether there were any.
    fn take_sentinels(&self, numbers: Numbers, tile: &mut Vec<Pair>) -> bool {
        if let [Some(_), Some(_)] = self.limits {
            return false;
        }
        let kept = sentinels::kept(numbers.0, tile.iter().map(|pair| pair.given));
        for (pair, &sentinel) in tile.iter().flat_map(|it| kept.iter().map(move |one| (it, one))) {
            let side = |bits| numbers.rank(bits).cmp(&numbers.rank(sentinel));
            assert_eq!(side(pair.given), side(pair.found), "{sentinel:x}, {}", self.config);
        }
        tile.retain(|pair| !kept.contains(&pair.given));
        !kept.is_empty()
    }

    /// Equal numbers decode alike, too.
    fn check_order(&self, numbers: Numbers, pairs: &[Pair]) {
        if self.has_transform() {
            return;
        }
        // Whether a part collides with a fill depends on the other part.
        if !self.is_grid() || numbers.0.components() == 2 && !self.fills.is_empty() {
            return;
        }
        let mut ranks: Vec<_> =
            pairs.iter().map(|it| [it.given, it.found].map(|bits| numbers.rank(bits))).collect();
        ranks.sort_unstable();
        for [[a, a_found], [b, b_found]] in ranks.array_windows() {
            let is_kept = if a == b { a_found == b_found } else { a_found <= b_found };
            assert!(is_kept, "{} ranks {a:?} and {b:?} lose order, {}", numbers.0, self.config);
        }
    }

    fn check_extremes(&self, numbers: Numbers, tile: &[Pair]) {
        let ranks = tile.iter().map(|pair| numbers.rank(pair.given));
        let (Some(min), Some(max)) = (ranks.clone().min(), ranks.max()) else { return };
        for pair in tile {
            let [before, after] = [pair.given, pair.found].map(|bits| numbers.rank(bits));
            let is_kept = before == after || before != min && before != max;
            assert!(
                is_kept && (min..=max).contains(&after),
                "{} rank {before:?} became {after:?} in {min:?} to {max:?}, {}",
                numbers.0,
                self.config
            );
        }
    }
}
