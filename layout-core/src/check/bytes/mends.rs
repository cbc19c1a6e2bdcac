//! What would move a host's misplaced member to the kernel's offset.

use super::pieces::Piece;

/// It holds once the members before this one are mended. Each names a member.
#[derive(Clone)]
pub(crate) enum Mend {
    /// These many bytes of padding before it.
    Pad(usize, String),
    /// The host has these many bytes of padding too many before it.
    Unpad(usize, String),
    /// This order of members.
    Reorder(Vec<String>),
    /// This earlier member has another size, so padding would only hide the cause.
    Resize(String),
    OnlyInKernel(String),
    OnlyOnHost(String),
}

/// One for each of the kernel's pieces whose namesake is at another offset.
pub(super) fn mends(
    with_padding: &[Piece],
    host: &[Piece],
    kernel: &[Piece],
    namesakes: &[Option<usize>],
) -> Vec<Option<Mend>> {
    let mut pairs: Vec<(usize, &Piece)> = namesakes
        .iter()
        .enumerate()
        .filter_map(|(index, ours)| Some((index, &host[(*ours)?])))
        .collect();
    pairs.sort_by_key(|(index, ours)| (kernel[*index].offset, ours.offset));
    let is_in_order = pairs.is_sorted_by_key(|(_, ours)| ours.offset);
    let order = || Mend::Reorder(pairs.iter().map(|(_, ours)| ours.name.clone()).collect());

    let mut mends = vec![None; kernel.len()];
    let mut last_mend = (!is_in_order).then(order);
    // How far the mends so far have moved the host's members.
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
            last_mend = Some(match (host_before, kernel_before) {
                (_, Some(at)) if wanted > moved && kernel_end > host_end => match namesakes[at] {
                    None if kernel[at].offset >= host_end => {
                        Mend::OnlyInKernel(kernel[at].name.clone())
                    }
                    _ => Mend::Resize(kernel[at].name.clone()),
                },
                (Some(at), _) if wanted < moved && host_end > kernel_end => {
                    let start = host[at].offset.saturating_add_signed(shift);
                    if start >= kernel_end && !namesakes.contains(&Some(at)) {
                        Mend::OnlyOnHost(host[at].name.clone())
                    } else {
                        Mend::Resize(host[at].name.clone())
                    }
                }
                _ if wanted < moved => Mend::Unpad(moved - wanted, ours.name.clone()),
                _ => {
                    let ends = with_padding.iter().map(|other| other.bytes().end);
                    let start = ends.filter(|end| *end <= ours.offset).max().unwrap_or(0);
                    Mend::Pad(wanted - start.saturating_add_signed(shift), ours.name.clone())
                }
            });
        }
        shift = wanted as isize - ours.offset as isize;
        mends[index] = last_mend.clone().filter(|_| shift != 0);
    }
    mends
}

/// The index of the piece that starts before `offset`, and whose data ends last.
fn last_before(pieces: &[Piece], offset: usize) -> Option<usize> {
    (0..pieces.len())
        .filter(|&at| pieces[at].offset < offset)
        .max_by_key(|&at| pieces[at].data_end())
}
