//! Compiling a plan from two layouts. Arrays stay loops, and a shared pair is compiled once.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::checks::{Check, Checks, Rule, Switch};
use super::integer::Integer;
use super::plan::{Action, Plan, Reach, Step};
use crate::error::{Error, Result, error};
use crate::model::layout::{Layout, Member, Selection, Shape, overlap};
use crate::model::types::{Number, RecordKind, Scalar};
use crate::rust::misplaced_in_union;

/// An inner record with more steps than this is called, not pasted in.
const MAX_INLINE_STEPS: usize = 32;

/// Whether the source's `bool`s and enums are known to be valid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    Trusted,
    Unchecked,
}

pub(super) fn compile(
    src: &Layout,
    dst: &Layout,
    source: Trust,
    reach: Reach,
) -> Result<Arc<Plan>> {
    let mut compiler = Compiler { source, reach, done: HashMap::new() };
    compiler.plan(src, dst).map_err(|error| match dst.shape() {
        Shape::Record(name, ..) => error.within(format_args!("`{name}`")),
        _ => error,
    })
}

struct Compiler {
    source: Trust,
    reach: Reach,
    done: HashMap<(usize, usize), Arc<Plan>>,
}

#[derive(Default)]
struct Draft {
    steps: Vec<Step>,
    checks: Vec<Check>,
}

impl Compiler {
    fn plan(&mut self, src: &Layout, dst: &Layout) -> Result<Arc<Plan>> {
        let key = (src.identity(), dst.identity());
        if let Some(plan) = self.done.get(&key) {
            return Ok(plan.clone());
        }
        let draft = match (src.shape(), dst.shape()) {
            (Shape::Array(from, len), Shape::Array(to, same)) if len == same => {
                self.array(from, to, *len)?
            }
            (Shape::Record(..), Shape::Record(..)) => match src.selection().zip(dst.selection()) {
                Some((from, to)) => self.variants((src, from), (dst, to))?,
                None => self.record(src, dst)?,
            },
            _ => self.numbers(src, dst).ok_or_else(|| mismatch(src, dst))?,
        };
        let plan = Arc::new(self.finish(draft, src.size(), dst.size()));
        self.done.insert(key, plan.clone());
        Ok(plan)
    }

    /// A scalar, or a vector from or to a vector or an array.
    fn numbers(&self, src: &Layout, dst: &Layout) -> Option<Draft> {
        let ((from, count), (to, same)) = (lanes(src)?, lanes(dst)?);
        if count != same || !interchangeable(from.number.scalar(), to.number.scalar()) {
            return None;
        }
        let mut checks = Vec::new();
        if self.source == Trust::Unchecked {
            let rules = [src, dst].into_iter().filter_map(|side| Rule::of(side.dimensions().0));
            let mut rules: Vec<Rule> = rules.collect();
            rules.dedup();
            if count > 1 && !rules.is_empty() {
                return None;
            }
            checks.extend(rules.into_iter().map(|rule| Check::Value(from, rule)));
        }
        let action = if from.width != to.width {
            if count > 1 {
                return None;
            }
            if to.width < from.width {
                checks.push(Check::Value(from, Rule::fits(to)));
            }
            Action::Resize { from, to }
        } else if from.number.order() != to.number.order() {
            Action::Swap { width: from.width, count }
        } else {
            Action::Copy { len: from.width * count }
        };
        Some(Draft { steps: vec![Step { src: 0, dst: 0, action }], checks })
    }

    fn array(&mut self, from: &Layout, to: &Layout, len: usize) -> Result<Draft> {
        let body = self.plan(from, to)?;
        let action = match body.uniform_action() {
            Some(Action::Copy { len: each }) => Action::Copy { len: each * len },
            Some(Action::Swap { width, count }) => {
                Action::Swap { width: *width, count: count * len }
            }
            _ => Action::Repeat { body: body.clone(), count: len },
        };
        let checks =
            Vec::from_iter(body.has_checks().then(|| Check::Elements(body.checks.clone(), len)));
        Ok(Draft { steps: vec![Step { src: 0, dst: 0, action }], checks })
    }

    fn record(&mut self, src: &Layout, dst: &Layout) -> Result<Draft> {
        let pairs = paired_members(src, dst)?;
        let draft = self.members(&pairs)?;
        // A Rust union may have members that its derive was not shown.
        let is_rust_union = self.source == Trust::Trusted && src.is(RecordKind::Union);
        if !is_rust_union && overlap(src.members()).is_none() && overlap(dst.members()).is_none() {
            return Ok(draft);
        }
        if let Some(draft) = union(draft, src, dst) {
            return Ok(draft);
        }
        for pair @ (from, to) in &pairs {
            if common_shift(&self.members(std::slice::from_ref(pair))?.steps) != Some(0) {
                return Err(misplaced_in_union(
                    &dst.to_string(),
                    to.label(),
                    from.offset.max(to.offset),
                ));
            }
        }
        Err(mismatch(src, dst))
    }

    /// Only the members that the tag selects are read and checked, and the others become zero.
    fn variants(
        &mut self,
        (src, from): (&Layout, Selection),
        (dst, to): (&Layout, Selection),
    ) -> Result<Draft> {
        let tags = (from.tag.clone(), to.tag);
        let mut cases = Vec::new();
        for (value, member) in from.cases {
            let other = to.cases.iter().find(|(other, _)| *other == value);
            let other = other.filter(|(_, other)| other.is_some() == member.is_some());
            let (_, other) = other.ok_or_else(|| mismatch(src, dst))?;
            let pairs = Vec::from_iter([tags.clone()].into_iter().chain(member.zip(other.clone())));
            let draft = self.members(&pairs)?;
            cases.push((value, Arc::new(self.finish(draft, src.size(), dst.size()))));
        }
        cases.sort_by_key(|(value, _)| *value);
        let (tag, _) = lanes(&from.tag.layout).ok_or_else(|| mismatch(src, dst))?;
        let offset = from.tag.offset;
        let mut checks = self.members(&[tags])?.checks;
        if cases.iter().any(|(_, case)| case.has_checks()) {
            let cases = cases.iter().map(|(value, case)| (*value, case.checks.clone())).collect();
            checks.push(Check::Switch(Switch { tag, offset, cases }));
        }
        let action = Action::Switch(Arc::new(Switch { tag, offset, cases }));
        Ok(Draft { steps: vec![Step { src: 0, dst: 0, action }], checks })
    }

    fn members(&mut self, pairs: &[(Member, Member)]) -> Result<Draft> {
        let mut draft = Draft::default();
        for (from, to) in pairs {
            let body = self
                .plan(&from.layout, &to.layout)
                .map_err(|error| error.within(format_args!("`{}`", to.label())))?;
            if body.steps.len() <= MAX_INLINE_STEPS {
                let placed = |step: &Step| Step {
                    src: from.offset + step.src,
                    dst: to.offset + step.dst,
                    action: step.action.clone(),
                };
                draft.steps.extend(body.steps.iter().filter(|step| !step.is_zero()).map(placed));
            } else {
                draft.steps.push(Step {
                    src: from.offset,
                    dst: to.offset,
                    action: Action::Repeat { body: body.clone(), count: 1 },
                });
            }
            if body.has_checks() {
                draft.checks.push(Check::Member(to.name.clone(), from.offset, body.checks.clone()));
            }
        }
        Ok(draft)
    }

    fn finish(
        &self,
        Draft { steps: mut moves, checks }: Draft,
        src_size: usize,
        dst_size: usize,
    ) -> Plan {
        moves.sort_by_key(|step| step.dst);
        let shift = common_shift(&moves);
        let mut steps: Vec<Step> = Vec::new();
        let mut push = |step: Step| {
            let is_needless =
                step.is_zero() && (step.dst_range().is_empty() || self.reach == Reach::MembersOnly);
            if !is_needless && !steps.last_mut().is_some_and(|last| last.absorb(&step)) {
                steps.push(step);
            }
        };
        let gap = |from: usize, to: usize| Step {
            src: 0,
            dst: from,
            action: Action::Zero { len: to - from },
        };
        let mut end = 0;
        for step in moves {
            push(gap(end, step.dst));
            end = step.dst_range().end;
            push(step);
        }
        push(gap(end, dst_size));
        Plan {
            src_size,
            dst_size,
            steps,
            reach: self.reach,
            checks: Checks::new(src_size, checks),
            shift,
            shuffle: OnceLock::new(),
        }
    }
}

/// Nobody knows which member of a union is in use, so all must have the same offsets on both sides. Then the
/// bytes of all are copied, and nothing is checked: reading a Rust union is `unsafe`.
fn union(mut draft: Draft, src: &Layout, dst: &Layout) -> Option<Draft> {
    let shift = common_shift(&draft.steps)
        .filter(|_| src.is(RecordKind::Union) && dst.is(RecordKind::Union))?;
    // The last padding of a repeated body may lie outside the other side's record.
    let shared = shift.max(0) as usize..dst.size().min(src.size().saturating_add_signed(shift));
    draft.steps.sort_by_key(|step| step.dst);
    let (mut steps, mut end) = (Vec::new(), shared.start);
    for range in draft.steps.iter().map(Step::dst_range) {
        let (start, stop) = (range.start.max(end), range.end.min(shared.end));
        if start < stop {
            steps.push(Step {
                src: start.wrapping_add_signed(-shift),
                dst: start,
                action: Action::Copy { len: stop - start },
            });
            end = stop;
        }
    }
    Some(Draft { steps, checks: Vec::new() })
}

/// The plan that copies records of `size` bytes as they are.
pub(super) fn verbatim(size: usize) -> Arc<Plan> {
    unchecked(vec![Step { src: 0, dst: 0, action: Action::Copy { len: size } }], size, size)
}

/// The plan that has this [`Plan::byte_map`], whose entries are below `src_size`.
pub(super) fn of_byte_map(map: &[Option<usize>], src_size: usize) -> Arc<Plan> {
    let step = |(dst, src): (usize, &Option<usize>)| {
        Some(Step { src: (*src)?, dst, action: Action::Copy { len: 1 } })
    };
    unchecked(map.iter().enumerate().filter_map(step).collect(), src_size, map.len())
}

fn unchecked(steps: Vec<Step>, src_size: usize, dst_size: usize) -> Arc<Plan> {
    let compiler =
        Compiler { source: Trust::Trusted, reach: Reach::WholeRecords, done: HashMap::new() };
    Arc::new(compiler.finish(Draft { steps, checks: Vec::new() }, src_size, dst_size))
}

fn common_shift(steps: &[Step]) -> Option<isize> {
    let first = steps.first()?.shift()?;
    steps.iter().all(|step| step.shift() == Some(first)).then_some(first)
}

/// Members pair up in order, or by name where a file lists them otherwise.
fn paired_members(src: &Layout, dst: &Layout) -> Result<Vec<(Member, Member)>> {
    if src
        .members()
        .iter()
        .map(|member| &member.name)
        .eq(dst.members().iter().map(|member| &member.name))
    {
        return Ok(src.members().iter().cloned().zip(dst.members().iter().cloned()).collect());
    }
    let (from, to) = (src.named_members(), dst.named_members());
    if overlap(&from).is_some() || overlap(&to).is_some() {
        return Err(mismatch(src, dst));
    }
    let unmatched = |name: &str| {
        error!(Conversion, "only one side has the member `{name}`")
            .help("give both sides the same members")
    };
    let mut by_name: HashMap<&str, &Member> =
        from.iter().map(|member| (member.label(), member)).collect();
    let pair = |member: Member| {
        Ok((
            by_name.remove(member.label()).ok_or_else(|| unmatched(member.label()))?.clone(),
            member,
        ))
    };
    let pairs = to.into_iter().map(pair).collect::<Result<_>>()?;
    by_name.into_keys().min().map_or(Ok(pairs), |name| Err(unmatched(name)))
}

/// One lane and the number of lanes, for a number or a flat array of scalars.
fn lanes(layout: &Layout) -> Option<(Integer, usize)> {
    let lane = |number: Number, size: usize| Integer {
        number: number.lane(),
        width: if number.scalar().is_pointer_sized() { size } else { number.scalar().size() },
    };
    match layout.shape() {
        Shape::Array(element, len @ 2..) => Some((
            lane(element.number().filter(|number| number.lanes() == 1)?, element.size()),
            *len,
        )),
        _ => layout.number().map(|number| (lane(number, layout.size()), number.lanes())),
    }
}

fn interchangeable(a: Scalar, b: Scalar) -> bool {
    let plain = |scalar: Scalar| {
        Scalar::integer(scalar.size(), scalar.is_signed())
            .filter(|_| !scalar.is_float())
            .unwrap_or(scalar)
    };
    plain(a) == plain(b)
}

fn mismatch(src: &Layout, dst: &Layout) -> Error {
    error!(Conversion, "`{src}` cannot become `{dst}`")
        .help("a copy moves values and never casts them: use the same types on both sides")
}

/// Whether two layouts have the same members in the same places, so that bytes can pass as they are.
pub(crate) fn same_places(a: &Layout, b: &Layout) -> bool {
    a.identity() == b.identity()
        || compile(a, b, Trust::Trusted, Reach::WholeRecords).is_ok_and(|plan| plan.keeps_places())
}
