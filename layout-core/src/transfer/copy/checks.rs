//! Making sure that source bytes are valid before they become a `bool`, an enum or a narrower
//! integer.

use std::sync::{Arc, OnceLock};

use super::integer::Integer;
use crate::error::Error;
use crate::model::layout::{Layout, Shape};
use crate::model::types::{ByteOrder, Scalar};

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
    /// A member's name, its offset in the source, and its checks.
    Member(Option<String>, usize, Arc<Checks>),
    Elements(Arc<Checks>, usize),
    /// The checks that the tag chooses. Its own value is checked before.
    Switch(Switch<Checks>),
}

/// A tag in a source record, and something for each of its values.
pub(super) struct Switch<T> {
    pub tag: Integer,
    pub offset: usize,
    /// Sorted by value.
    pub cases: Vec<(i128, Arc<T>)>,
}

impl<T> Switch<T> {
    /// # Safety
    ///
    /// `record` must be a source record.
    pub unsafe fn case(&self, record: *const u8) -> Option<&T> {
        // SAFETY: the tag lies within the record.
        let value = unsafe { self.tag.read(record.add(self.offset)) };
        let index = self.cases.binary_search_by_key(&value, |(value, _)| *value).ok()?;
        Some(&self.cases[index].1)
    }
}

/// What one source record must satisfy. Each check lies within the record.
pub(crate) struct Checks {
    src_size: usize,
    list: Vec<Check>,
    /// Whether a tag chooses some of them, at any depth.
    has_switch: bool,
    screen: OnceLock<Option<Screen>>,
}

/// An integer in a record, and the inclusive ranges of its valid values.
pub(crate) struct CheckedValue {
    pub offset: usize,
    pub width: usize,
    pub order: ByteOrder,
    pub ranges: Vec<(i128, i128)>,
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

impl Checks {
    pub(super) fn new(src_size: usize, list: Vec<Check>) -> Arc<Self> {
        let has_switch = list.iter().any(|check| match check {
            Check::Value(..) => false,
            Check::Member(.., inner) | Check::Elements(inner, _) => inner.has_switch,
            Check::Switch(_) => true,
        });
        Arc::new(Self { src_size, list, has_switch, screen: OnceLock::new() })
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Each checked integer of a record. Arrays are unrolled, so the record should be small.
    pub fn values(&self) -> Vec<CheckedValue> {
        let mut values = Vec::new();
        self.for_each_value(0, &mut |offset, integer, rule| {
            let order = integer.number.order();
            values.push(CheckedValue {
                offset,
                width: integer.width,
                order,
                ranges: rule.ranges.clone(),
            });
        });
        values
    }

    fn for_each_value(&self, base: usize, visit: &mut impl FnMut(usize, Integer, &Rule)) {
        for check in &self.list {
            match check {
                Check::Switch(_) => debug_assert!(false, "a switch has no fixed values"),
                Check::Value(integer, rule) => visit(base, *integer, rule),
                Check::Member(_, offset, inner) => inner.for_each_value(base + offset, visit),
                Check::Elements(inner, len) => (0..*len)
                    .for_each(|index| inner.for_each_value(base + index * inner.src_size, visit)),
            }
        }
    }

    /// Checks `count` records, of which the first is number `first` to the user.
    ///
    /// # Safety
    ///
    /// `src` must be readable for `count` source records. All of their bytes must be initialised,
    /// unless the plan was compiled for a trusted source: then its members' bytes.
    pub unsafe fn validate(&self, src: *const u8, count: usize, first: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise covers each of these records.
        unsafe {
            if self.is_empty() || self.all_valid(src, count) {
                return Ok(());
            }
            let fault = (0..count)
                .find_map(|index| Some((index, self.first_fault(src.add(index * self.src_size))?)));
            fault.map_or(Ok(()), |(index, (path, complaint))| {
                Err(Error::invalid_value(first + index, &path, &complaint).help(
                    "store only values that the type has, or declare the field as a plain integer",
                ))
            })
        }
    }

    /// # Safety
    ///
    /// As for [`Self::validate`].
    unsafe fn all_valid(&self, src: *const u8, count: usize) -> bool {
        let screen = self.screen.get_or_init(|| Screen::new(self));
        // SAFETY: the caller's promise; each check lies within a source record.
        unsafe {
            if let Some(screen) = screen {
                return screen.passes(src, count, self.src_size);
            }
            (0..count).map(|index| src.add(index * self.src_size)).all(|record| {
                self.list.iter().all(|check| match check {
                    Check::Value(integer, rule) => rule.allows(integer.read(record)),
                    Check::Member(_, offset, inner) => inner.all_valid(record.add(*offset), 1),
                    Check::Elements(inner, len) => inner.all_valid(record, *len),
                    Check::Switch(switch) => {
                        switch.case(record).is_some_and(|case| case.all_valid(record, 1))
                    }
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
        self.list.iter().find_map(|check| unsafe {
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
                Check::Switch(switch) => switch.case(record)?.first_fault(record),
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
    fn new(checks: &Checks) -> Option<Self> {
        if checks.src_size > MAX_SCREENED_SIZE || checks.has_switch {
            return None;
        }
        let mut screen = Self { bounds: vec![u8::MAX; checks.src_size], others: Vec::new() };
        checks.for_each_value(0, &mut |offset, integer, rule| screen.add(offset, integer, rule));
        // Only an unchecked source has rules that become bounds, and it has no uninitialised byte.
        let is_used = screen.bounds.iter().any(|bound| *bound != u8::MAX);
        let records = if is_used { 1024_usize.div_ceil(checks.src_size) } else { 0 };
        screen.bounds = screen.bounds.repeat(records);
        Some(screen)
    }

    fn add(&mut self, offset: usize, integer: Integer, rule: &Rule) {
        let [(0, last @ 0..=255)] = rule.ranges[..] else {
            return self.others.push((offset, integer, rule.clone()));
        };
        let lowest = if integer.number.order() == ByteOrder::Big { integer.width - 1 } else { 0 };
        for (index, bound) in self.bounds[offset..offset + integer.width].iter_mut().enumerate() {
            *bound = (*bound).min(if index == lowest { last as u8 } else { 0 });
        }
    }

    /// # Safety
    ///
    /// As for [`Checks::validate`], with records of `size` bytes.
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
