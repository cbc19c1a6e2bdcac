//! Making sure that source bytes are valid before they become a `bool`, an enum or a narrower
//! integer.

use std::sync::{Arc, OnceLock};

use super::plan::{Integer, Plan};
use crate::error::{Error, error};
use crate::layout::{Layout, Shape};
use crate::types::{ByteOrder, Scalar};

/// Records up to this size are screened byte by byte, at the speed of memory.
const MAX_SCREENED_SIZE: usize = 16 << 10;

/// The values that an integer may have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    /// Sorted, inclusive, and apart from each other.
    ranges: Vec<(i128, i128)>,
    type_name: String,
}

pub(super) enum Check {
    Value(Integer, Rule),
    /// A member's name, its offset in the source, and the plan that has its checks.
    Member(Option<String>, usize, Arc<Plan>),
    Elements(Arc<Plan>, usize),
}

pub(super) struct Checks {
    list: Vec<Check>,
    screen: OnceLock<Option<Screen>>,
}

/// The checks of several records, flattened. Most rules allow `0..=n` with a small `n`, which is
/// an upper bound on each byte; the others are looked at one by one.
struct Screen {
    bounds: Vec<u8>,
    others: Vec<(usize, Integer, Rule)>,
}

impl Rule {
    /// The rule of a `bool` or enum.
    pub fn of(layout: &Layout) -> Option<Self> {
        let mut values: Vec<i128> = match layout.shape() {
            Shape::Enum(_, definition) => {
                definition.values.iter().map(|(_, value)| *value).collect()
            }
            Shape::Number(number) if number.scalar() == Scalar::Bool => vec![0, 1],
            _ => return None,
        };
        values.sort_unstable();
        let ranges =
            values.chunk_by(|a, b| b - a <= 1).map(|run| (run[0], run[run.len() - 1])).collect();
        Some(Self { ranges, type_name: layout.to_string() })
    }

    pub fn fits(target: Integer) -> Self {
        let range = target.number.scalar().range(target.width);
        Self {
            ranges: vec![range.into_inner()],
            type_name: format!("{}-bit {}", 8 * target.width, target.number),
        }
    }

    fn allows(&self, value: i128) -> bool {
        let after = self.ranges.partition_point(|(first, _)| *first <= value);
        after > 0 && value <= self.ranges[after - 1].1
    }
}

impl Integer {
    /// # Safety
    ///
    /// `width` bytes at `place` must be readable and initialised.
    #[inline]
    pub unsafe fn read(self, place: *const u8) -> i128 {
        // SAFETY: the caller's promise, for each of the four widths that integers have.
        let native = unsafe {
            match self.width {
                1 => u64::from(place.read()),
                2 => u64::from(place.cast::<u16>().read_unaligned()),
                4 => u64::from(place.cast::<u32>().read_unaligned()),
                _ => place.cast::<u64>().read_unaligned(),
            }
        };
        let unused = 64 - 8 * self.width;
        let top = if self.number.order() == ByteOrder::NATIVE {
            native << unused
        } else {
            native.swap_bytes()
        };
        if self.number.scalar().is_signed() {
            i128::from(top as i64 >> unused)
        } else {
            i128::from(top >> unused)
        }
    }
}

impl Checks {
    pub fn new(list: Vec<Check>) -> Self {
        Self { list, screen: OnceLock::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

impl Plan {
    /// Checks `count` records, of which the first is number `first` to the user.
    ///
    /// # Safety
    ///
    /// `src` must be readable for `count` source records. All of their bytes must be initialised,
    /// unless the plan was compiled for a trusted source: then its members' bytes.
    pub unsafe fn validate(&self, src: *const u8, count: usize, first: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise covers each of these records.
        unsafe {
            if !self.has_checks() || self.all_valid(src, count) {
                return Ok(());
            }
            let fault = (0..count)
                .find_map(|index| Some((index, self.first_fault(src.add(index * self.src_size))?)));
            fault.map_or(Ok(()), |(index, (path, complaint))| {
                let field = if path.is_empty() {
                    path
                } else {
                    format!(", field `{}`", path.strip_prefix('.').unwrap_or(&path))
                };
                Err(error!(InvalidValue, "record {}{field}: {complaint}", first + index).help(
                    "store only values that the type has, or declare the field as a plain integer",
                ))
            })
        }
    }

    /// # Safety
    ///
    /// As for [`Self::validate`].
    unsafe fn all_valid(&self, src: *const u8, count: usize) -> bool {
        let screen = self.checks.screen.get_or_init(|| Screen::new(self));
        // SAFETY: the caller's promise; each check lies within a source record.
        unsafe {
            if let Some(screen) = screen {
                return screen.passes(src, count, self.src_size);
            }
            (0..count).map(|index| src.add(index * self.src_size)).all(|record| {
                self.checks.list.iter().all(|check| match check {
                    Check::Value(integer, rule) => rule.allows(integer.read(record)),
                    Check::Member(_, offset, inner) => inner.all_valid(record.add(*offset), 1),
                    Check::Elements(inner, len) => inner.all_valid(record, *len),
                })
            })
        }
    }

    /// The path of the first invalid value in one record, and what is wrong with it.
    ///
    /// # Safety
    ///
    /// As for [`Self::validate`].
    unsafe fn first_fault(&self, record: *const u8) -> Option<(String, String)> {
        // SAFETY: the caller's promise; each check lies within the source record.
        self.checks.list.iter().find_map(|check| unsafe {
            match check {
                Check::Value(integer, rule) => {
                    let value = integer.read(record);
                    (!rule.allows(value)).then(|| {
                        (String::new(), format!("{value} is not a value of `{}`", rule.type_name))
                    })
                }
                Check::Member(name, offset, inner) => {
                    let (path, complaint) = inner.first_fault(record.add(*offset))?;
                    Some((
                        name.as_ref().map_or(path.clone(), |name| format!(".{name}{path}")),
                        complaint,
                    ))
                }
                Check::Elements(inner, len) => (0..*len).find_map(|index| {
                    let (path, complaint) =
                        inner.first_fault(record.add(index * inner.src_size))?;
                    Some((format!("[{index}]{path}"), complaint))
                }),
            }
        })
    }
}

impl Screen {
    fn new(plan: &Plan) -> Option<Self> {
        if plan.src_size > MAX_SCREENED_SIZE {
            return None;
        }
        let mut screen = Self { bounds: vec![u8::MAX; plan.src_size], others: Vec::new() };
        screen.add(plan, 0);
        // Only an unchecked source has rules that become bounds, and it has no uninitialised byte.
        let is_used = screen.bounds.iter().any(|bound| *bound != u8::MAX);
        screen.bounds =
            screen.bounds.repeat(if is_used { 1024_usize.div_ceil(plan.src_size) } else { 0 });
        Some(screen)
    }

    fn add(&mut self, plan: &Plan, base: usize) {
        for check in &plan.checks.list {
            match check {
                Check::Member(_, offset, inner) => self.add(inner, base + offset),
                Check::Elements(inner, len) => {
                    (0..*len).for_each(|index| self.add(inner, base + index * inner.src_size))
                }
                Check::Value(integer, rule) => match rule.ranges[..] {
                    [(0, last @ 0..=255)] => {
                        let lowest = if integer.number.order() == ByteOrder::Big {
                            integer.width - 1
                        } else {
                            0
                        };
                        for (index, bound) in
                            self.bounds[base..base + integer.width].iter_mut().enumerate()
                        {
                            *bound = (*bound).min(if index == lowest { last as u8 } else { 0 });
                        }
                    }
                    _ => self.others.push((base, *integer, rule.clone())),
                },
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Plan::validate`], with records of `size` bytes.
    unsafe fn passes(&self, src: *const u8, count: usize, size: usize) -> bool {
        let within_bounds = self.bounds.is_empty() || {
            // SAFETY: there are bounds only for a source whose bytes are all initialised.
            let bytes = unsafe { std::slice::from_raw_parts(src, count * size) };
            let excess = |chunk: &[u8]| {
                chunk
                    .iter()
                    .zip(&self.bounds)
                    .fold(0, |excess, (byte, bound)| excess | byte.saturating_sub(*bound))
            };
            bytes.chunks(self.bounds.len()).all(|chunk| excess(chunk) == 0)
        };
        within_bounds
            && self.others.iter().all(|(offset, integer, rule)| {
                (0..count).all(|index| {
                    // SAFETY: the integer lies within each of the `count` records.
                    rule.allows(unsafe { integer.read(src.add(index * size + offset)) })
                })
            })
    }
}
