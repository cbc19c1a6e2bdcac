//! numpy has no unions, but its fields may overlap. Those that start at one offset become a union.

use crate::error::Result;
use crate::model::layout::Rules;
use crate::model::types::{Field, Record, RecordKind};

/// A field with its bytes.
#[derive(Clone)]
struct Span {
    field: Field,
    start: usize,
    end: usize,
    align: usize,
}

/// `record`, whose offsets are all stated, with an anonymous union around each run of overlapping
/// fields. A run with only one field at its start is more likely a slip, and is left to be refused.
pub(super) fn around_overlaps(record: Record, rules: &mut Rules) -> Result<Record> {
    let mut spans = Vec::with_capacity(record.fields.len());
    for field in &record.fields {
        let layout = rules.layout(&field.ty)?;
        let start = field.offset.unwrap_or(0);
        let end = start.saturating_add(layout.size());
        spans.push(Span { field: field.clone(), start, end, align: layout.align() });
    }
    let runs = overlapping_runs(spans);
    let is_union = |run: &[Span]| matches!(run, [first, second, ..] if first.start == second.start);
    if !runs.iter().any(|run| is_union(run)) {
        return Ok(record);
    }
    let size = record.size.unwrap_or(usize::MAX);
    let mut fields = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        if !is_union(run) {
            fields.extend(run.iter().map(|span| span.field.clone()));
            continue;
        }
        let start = run[0].start;
        let room = runs.get(index + 1).map_or(size, |next| next[0].start);
        let name = format!("{}_anonymous{}", record.name, fields.len());
        let members = union_members(run, &name, room, rules)?;
        if runs.len() == 1 && start == 0 {
            return Ok(Record { kind: RecordKind::Union, fields: members, ..record });
        }
        let size = Some(padded_size(run, start, room));
        let union = Record { size, ..Record::new(name, RecordKind::Union, members) };
        fields.push(Field { offset: Some(start), ..Field::anonymous(rules.simplified(union)?) });
    }
    Ok(Record { fields, ..record })
}

/// The spans by offset, split wherever none reaches across.
fn overlapping_runs(mut spans: Vec<Span>) -> Vec<Vec<Span>> {
    spans.sort_by_key(|span| span.start);
    let mut runs: Vec<Vec<Span>> = Vec::new();
    let mut end = 0;
    for span in spans {
        let overlaps = span.start < end;
        end = end.max(span.end);
        match runs.last_mut() {
            Some(run) if overlaps => run.push(span),
            _ => runs.push(vec![span]),
        }
    }
    runs
}

/// Fields that follow each other within the run, as `lo` and `hi` do beside `whole`, share an
/// anonymous struct.
fn union_members(run: &[Span], name: &str, room: usize, rules: &mut Rules) -> Result<Vec<Field>> {
    /// Bounds the search for a struct with room, which would otherwise be quadratic.
    const MAX_TRIED: usize = 64;
    let start = run[0].start;
    let mut groups: Vec<Vec<Span>> = Vec::new();
    for span in run {
        let has_room =
            |group: &&mut Vec<Span>| group.last().is_some_and(|last| last.end <= span.start);
        match groups.iter_mut().rev().take(MAX_TRIED).find(has_room) {
            Some(group) => group.push(span.clone()),
            None => groups.push(vec![span.clone()]),
        }
    }
    let room = start.saturating_add(padded_size(run, start, room));
    let moved = |span: &Span| Field { offset: Some(span.start - start), ..span.field.clone() };
    let member = |(index, group): (usize, &Vec<Span>)| match &group[..] {
        [only] if only.start == start => Ok(moved(only)),
        _ => {
            let fields = group.iter().map(moved).collect();
            let record = Record {
                size: Some(padded_size(group, start, room)),
                ..Record::new(format!("{name}_{index}"), RecordKind::Struct, fields)
            };
            rules.simplified(record).map(Field::anonymous)
        }
    };
    groups.iter().enumerate().map(member).collect()
}

/// The size from `start` that holds `spans`: with C's padding at the end, if that stays before
/// `room`. Without it, the record becomes `packed`.
fn padded_size(spans: &[Span], start: usize, room: usize) -> usize {
    let size = spans.iter().map(|span| span.end - start).max().unwrap_or(0);
    let align = spans.iter().map(|span| span.align).max().unwrap_or(1);
    let padded = size.checked_next_multiple_of(align);
    padded.filter(|padded| *padded <= room.saturating_sub(start)).unwrap_or(size)
}
