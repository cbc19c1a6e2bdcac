//! What would move a host's misplaced member to the kernel's offset.

use crate::check::pieces::Piece;
use crate::check::report::problems::Repair;

/// One for each of the kernel's pieces whose counterpart of the same name is at another offset.
pub(super) fn repairs(
    with_padding: &[Piece],
    host: &[Piece],
    kernel: &[Piece],
    same_names: &[Option<usize>],
) -> Vec<Option<Repair>> {
    let mut pairs: Vec<(usize, &Piece)> = same_names
        .iter()
        .enumerate()
        .filter_map(|(index, ours)| Some((index, &host[(*ours)?])))
        .collect();
    pairs.sort_by_key(|(index, ours)| (kernel[*index].offset, ours.offset));
    let is_in_order = pairs.is_sorted_by_key(|(_, ours)| ours.offset);
    let order = || Repair::Reorder(pairs.iter().map(|(_, ours)| ours.name.clone()).collect());

    let mut repairs = vec![None; kernel.len()];
    let mut last_repair = (!is_in_order).then(order);
    // How far the repairs so far have moved the host's members.
    let mut shift = 0_isize;
    for &(index, ours) in &pairs {
        let wanted = kernel[index].offset;
        let moved = ours.offset.saturating_add_signed(shift);
        if is_in_order && wanted != moved {
            let host_before = last_before(host, ours.offset);
            let kernel_before = last_before(kernel, wanted);
            let host_end =
                host_before.map_or(0, |at| host[at].data_end().saturating_add_signed(shift));
            let kernel_end = kernel_before.map_or(0, |at| kernel[at].data_end());
            last_repair = Some(match (host_before, kernel_before) {
                (_, Some(at)) if wanted > moved && kernel_end > host_end => match same_names[at] {
                    None if kernel[at].offset >= host_end => {
                        Repair::OnlyInKernel(kernel[at].name.clone())
                    }
                    _ => Repair::Resize(kernel[at].name.clone()),
                },
                (Some(at), _) if wanted < moved && host_end > kernel_end => {
                    let start = host[at].offset.saturating_add_signed(shift);
                    if start >= kernel_end && !same_names.contains(&Some(at)) {
                        Repair::OnlyOnHost(host[at].name.clone())
                    } else {
                        Repair::Resize(host[at].name.clone())
                    }
                }
                _ if wanted < moved => Repair::Unpad(moved - wanted, ours.name.clone()),
                _ => {
                    let ends = with_padding.iter().map(|other| other.bytes().end);
                    let start = ends.filter(|end| *end <= ours.offset).max().unwrap_or(0);
                    Repair::Pad(wanted - start.saturating_add_signed(shift), ours.name.clone())
                }
            });
        }
        shift = wanted as isize - ours.offset as isize;
        if shift != 0 {
            repairs[index].clone_from(&last_repair);
        }
    }
    repairs
}

/// The index of the piece that starts before `offset`, and whose data ends last.
fn last_before(pieces: &[Piece], offset: usize) -> Option<usize> {
    (0..pieces.len())
        .filter(|&at| pieces[at].offset < offset)
        .max_by_key(|&at| pieces[at].data_end())
}
